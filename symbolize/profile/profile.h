/*
 * The samples of one event, named, filtered and merged from any number of recordings: what every
 * view and export reads. Items refer to each other by index. Strings are raw bytes from the
 * profiled program: pass them through base/escape.h on the way out.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "abi/log_format.h"
#include "base/error.h"
#include "base/intern.h"
#include "base/memory.h"
#include "profile/causes.h"
#include "profile/clock_time.h"
#include "profile/notice.h"
#include "profile/stack_tree.h"
#include "symbols/symbols.h"

/* The events that a reader treats specially. The last two are derived from alloc. */
#define EVENT_WALL "wall"
#define EVENT_ALLOC "alloc"
#define EVENT_ALLOC_LIVE "alloc-live"
#define EVENT_ALLOC_PEAK "alloc-peak"

struct name_cache;
struct sieve;

/* One executed image. */
struct profile_process {
	uint32_t pid;
	const char *comm;
	const char *command;	   /* the program; with_arguments, those too, joined by spaces */
	struct interned arguments; /* only with_arguments: each ends in NUL */
	const char *title; /* likewise: the steady part of what it wrote over them, or NULL */
	enum log_engine engine;
	uint16_t machine;
	uint64_t start_ns, end_ns; /* since the profile's start */
	struct log_header header;  /* as recorded */
	const char *log_path;
	const char *host;
	const char *damage;  /* NULL, or where and why reading stopped */
	uint64_t cpu_ns;     /* by the kernel's clock, whatever the filters */
	uint64_t weight;     /* of its samples in this profile */
	uint64_t run;	     /* header.run, or the run that it joined */
	uint64_t rotated_ns; /* how much of its start has rotated out of the log */
	uint64_t rotated_cpu_ns, paused_cpu_ns; /* left out of cpu_ns: rotated out; not asked for */
	/* With alloc: the growth of its resident memory to its peak, or 0; its blocks' own peak. */
	uint64_t resident_growth, heap_peak;
	bool python_uses_malloc;
	bool lacks_event; /* it was told to record other events only */

	/* By language; name is NULL where the recorder met none. */
	struct profile_runtime {
		const char *name;
		enum log_runtime_status status;
	} runtimes[LOG_LANGUAGES];
};

/* A thread under one name and one psamp_label(). */
struct profile_thread {
	uint32_t process;
	uint32_t tid;
	const char *name;
	const char *label; /* "" if none */
	uint64_t weight;   /* of its samples in this profile */

	uint64_t by_activity[LOG_BLOCKED + 1]; /* that weight, without [unattributed] */
	uint64_t mutex_held_ns;		       /* while others waited for it */
	bool is_undated; /* it holds [unattributed] time of which the log does not say when */
};

/* One file, however many processes loaded it. */
struct profile_module {
	struct module_identity identity;
	const char *name;			     /* the last part of the path */
	const char *build_id;			     /* hexadecimal; "" if none */
	uint64_t text_start, text_size, text_offset; /* the executable PT_LOAD, as elf_addr */
	struct module_status status;
	bool is_program; /* no library */
};

enum profile_function_kind {
	FUNCTION_NAMED,
	FUNCTION_UNNAMED, /* module+offset, or [unknown] */
	FUNCTION_JIT,	  /* a runtime's, whether compiled or interpreted */
	FUNCTION_PSEUDO,  /* [system], [waiting], [truncated], [unattributed] and their kin */
};

struct profile_function {
	const char *name;
	const char *mangled; /* NULL if the same or unknown */
	const char *file;    /* NULL if unknown */
	uint32_t module;     /* PROFILE_NONE for generated code and pseudo-frames */
	enum profile_function_kind kind;
	enum log_language language;
	uint32_t first_line;  /* of its definition, if the log gave it; else 0 */
	bool is_unattributed; /* [unattributed], or a frame below it */
	uint32_t first_column;
	const char *label; /* NULL, or "run@app.js:4" if name and file name do not identify it */
};

static inline const char *function_label(const struct profile_function *function)
{
	return function->label ? function->label : function->name;
}

/* One function at one address. An address inside inlined code gives several frames. */
struct profile_frame {
	uint32_t function;
	uint32_t line;	  /* 0 if unknown */
	const char *file; /* of that line; NULL if unknown */
	uint64_t address; /* elf_addr; runtime_addr in generated code; 0 if the log named it */
	uint64_t code_start, code_size; /* the machine function around it, as elf_addr */
	bool inlined; /* into its parent node's frame, which has the same address */
};

/*
 * Ordered by time within each thread. A sample of wall time covers [time_ns - weight, time_ns).
 * What has no stack is here too, under [unattributed]: in its thread if that is known, and else in
 * one with tid 0.
 */
struct profile_sample {
	uint64_t time_ns; /* since the profile's start */
	uint64_t weight;  /* in the profile's unit */
	uint32_t node;
	uint32_t thread;
};

/* A sampled allocation. It is live from time_ns until just before end_ns. */
struct heap_block {
	uint64_t time_ns;
	uint64_t end_ns; /* its free or the end of its image; UINT64_MAX if neither has come */
	uint64_t weight;
	uint32_t node, thread;
	bool was_freed;
};

/* From time_ns on, this many bytes were live. */
struct heap_level {
	uint64_t time_ns, bytes;
};

/* What threads wait for in futex calls, as far as their stacks show. */
struct lock_kind {
	const char *name;
	bool is_exclusive;    /* a wait for it is contention, not a wait for work or a result */
	bool has_inner_words; /* two, in one aligned group of 8 bytes */
};

/* A variable is the same one in all processes. */
struct profile_lock {
	const struct lock_kind *kind;
	uint64_t key;	  /* the same in every profile of the recording */
	uint64_t address; /* elf_addr in a module, else runtime_addr; 0 for all locks of its kind */
	uint32_t process; /* the first that used it */
	const char *module, *variable; /* NULL outside modules, and without a symbol */
	uint64_t variable_start, variable_size;
};

struct lock_use {
	uint32_t sample, lock;
};

/* An event that the chosen processes recorded, or tried to, summed over the window. */
struct profile_event {
	const char *name;
	enum log_unit unit;
	enum log_event_status status; /* LOG_EVENT_UNAVAILABLE only if it was so in every process */
	const char *note;	      /* why it was degraded or unavailable; else "" */
	uint64_t sample_count, weight;
	uint64_t exact_total; /* the kernel's count; 0 if it gave none */
	uint32_t processes, unavailable_in;
};

/* The narrowest choice of samples for which it is known how much they miss. */
enum coverage_scope {
	COVERAGE_OF_SELECTION, /* under all filters but those by function */
	COVERAGE_OF_WINDOW,    /* of all threads */
	COVERAGE_OF_RUN,       /* at all times that were read, too */
	COVERAGE_SCOPES,
};

struct coverage {
	enum coverage_scope scope;
	uint64_t sampled, unattributed;
	uint64_t by_cause[CAUSES];
};

struct profile {
	const char *event; /* "cpu", "wall", "page-faults", ... */
	enum log_unit unit;
	uint64_t period;	  /* the nominal weight of one sample */
	uint64_t total_weight;	  /* of all samples */
	uint64_t inferred_weight; /* of those with a caller that was found from machine code */
	uint64_t too_deep_weight; /* of those that were cut at LOG_MAX_DEPTH frames */
	/* Of ticks that are no fair sample, whether or not they are shown; and of doubtful ones. */
	uint64_t lockstep_weight, crowded_weight;
	bool shows_all_ticks;
	uint64_t sample_count;
	uint64_t start_realtime_ns;
	uint64_t duration_ns;

	VECTOR(struct profile_process) processes;
	VECTOR(struct profile_thread) threads;
	VECTOR(struct profile_module) modules;
	VECTOR(struct profile_function) functions;
	VECTOR(struct profile_frame) frames;
	struct stack_tree nodes;
	VECTOR(struct profile_sample) samples; /* empty with profile_options.totals_only */

	/* A probe's arguments: one row of value_names.count values for each of sample_count. */
	VECTOR(const char *) value_names;
	VECTOR(uint64_t) values;

	/* For alloc and the events derived from it. The start of the window does not apply to
	 * blocks. */
	bool is_heap;
	VECTOR(struct heap_block) blocks; /* only with profile_options.with_blocks */
	struct heap_level peak;		  /* the first in the window */

	/* Only with profile_options.locks. */
	VECTOR(struct profile_lock) locks;
	VECTOR(struct lock_use) lock_uses; /* in the order of samples */

	VECTOR(struct profile_event) events;
	struct notices notices; /* what whoever reads the profile must be told */
	uint32_t run_count;
	size_t lost_logs;	 /* processes that had no room for a log */
	uint64_t from_ns, to_ns; /* the window of time that was kept */
	bool filtered;		 /* by more than the choice of processes */
	bool skips_start;	 /* some of what precedes the window was not read */
	struct coverage coverage;
	struct log_removals removals; /* from its folders, of any run */
	uint64_t
		unattributed_system_ns; /* the part of all of it that the kernel counts as system */

	struct string_pool strings;
};

/* Weights in time are one or the other. */
bool profile_is_cpu_time(const struct profile *profile);
bool profile_is_wall_time(const struct profile *profile);

/* Which frames of a program in Python, Java or JavaScript are shown. */
enum profile_frames {
	FRAMES_FOLDED,	 /* all but the runtime's plumbing */
	FRAMES_LANGUAGE, /* a stack that has none of the program's own keeps its native ones */
	FRAMES_NATIVE,
	FRAMES_ALL,
};

/* What to find out about the locks of a wall profile. All but the first keep its samples. */
enum profile_locks {
	LOCKS_IGNORED,
	LOCKS_AWAITED,
	LOCKS_NAMED, /* with their variables too */
	LOCKS_HELD,  /* the samples are then those of mutexes' holders */
};

/*
 * What to load. All zero means the first event of the latest run, unfiltered. Each list ends in
 * NULL and may itself be NULL; a sample passes a list if it matches any entry.
 */
struct profile_options {
	const char *event;
	const char *run; /* a prefix of the run's id in hexadecimal */
	bool all_runs;
	bool all_ticks; /* show the stacks of ticks in lockstep too */

	const char *const *pids, *const *tids;
	const char *const *comms, *const *threads, *const *labels; /* names or shell patterns */
	const char *const *focus;  /* keep stacks that pass through one of these functions */
	const char *const *ignore; /* drop stacks that do */
	const char *const *fold;   /* charge these to their callers */
	uint64_t from_ns, to_ns;   /* since the start; to_ns 0 means the end */
	struct clock_time from_clock, to_clock; /* instead of those */
	uint64_t last_ns;			/* if not 0, only this much before the end */

	bool with_arguments;	    /* they may hold passwords, so files to be sent on lack them */
	enum profile_frames frames; /* the filters see all frames */

	struct symbol_search search; /* saved_dirs is filled in by profile_load */
	struct name_cache *names;    /* optional: carries names from one load to the next */
	struct sieve *sieve;	     /* optional */
	bool totals_only;	     /* leave profile.samples empty, to save memory */
	enum profile_locks locks;
	bool with_blocks; /* fill profile.blocks */
	void (*progress)(const char *stage, uint64_t done, uint64_t total); /* optional */
};

/* Whether one of those lists has an entry. */
static inline bool is_listed(const char *const *list)
{
	return list && *list;
}

static inline bool asks_for_window(const struct profile_options *options)
{
	return options->from_ns || options->to_ns || options->last_ns ||
	       options->from_clock.is_set || options->to_clock.is_set;
}

/* Reads and merges the folders, logs and packs in paths, which ends in NULL. */
struct error *profile_load(const char *const *paths, const struct profile_options *options,
			   struct profile **profile);

void profile_free(struct profile *profile);

/* For loading the same paths repeatedly: each address is then named only once. */
struct name_cache *name_cache_new(void);
void name_cache_free(struct name_cache *names);

static inline const struct profile_frame *node_frame(const struct profile *profile, uint32_t node)
{
	return &profile->frames.at[profile->nodes.at[node].frame];
}

static inline const struct profile_function *node_function(const struct profile *profile,
							   uint32_t node)
{
	return &profile->functions.at[node_frame(profile, node)->function];
}

/* The samples that end in it. */
static inline struct node_tally node_self(const struct profile *profile, uint32_t node)
{
	return stack_tree_self(&profile->nodes, node);
}

static inline bool node_is_unattributed(const struct profile *profile, uint32_t node)
{
	return node_function(profile, node)->is_unattributed;
}
