/*
 * The state of profile_load, private to it. Its steps:
 *
 *   ingest.c    reads each log into a tree of sites, which are addresses without names yet
 *   account.c   adds the time that no record covers
 *   naming.c    names the sites and turns each into its frames
 *   locks.c     finds the lock of each wait
 *   prune.c     drops stacks by function, and allocations that were not live
 *   fold.c      drops frames
 */
#pragma once
#include "log/reader.h"
#include "profile/load/recording.h"

/* Past these, profile_load refuses. */
#define PROFILE_MAX_NODES (UINT32_C(1) << 28)
#define PROFILE_MAX_WEIGHT (UINT64_C(1) << 62)

struct site {
	uint64_t address;
	uint32_t module;      /* in builder.modules; PROFILE_NONE if it was named at once */
	uint32_t function;    /* in that case; else PROFILE_NONE */
	uint32_t first_frame; /* its frames follow each other, outermost first */
	uint32_t frame_count;
};

/* A LOG_CLOCK, and what the records before it add up to. */
struct clock_reading {
	uint64_t time_ns, cpu_ns, covered_ns;
};

/* A sample that waits on a futex, or holds one. */
struct futex_use {
	uint64_t address;	       /* as in profile_lock */
	uint32_t sample, module, site; /* the last two may be PROFILE_NONE */
};

/* The threads with tid 0. Each has its samples in order of time, so the kinds cannot share one. */
enum stand_in { STAND_IN_LOGGED, STAND_IN_INFERRED, STAND_IN_UNDATED, STAND_INS };

/* What is known of one log beyond its header. */
struct image {
	uint32_t process; /* PROFILE_NONE if it was filtered out */
	struct jit_names *jit;
	bool jit_sought;
	uint64_t rotated_cpu_ns; /* the CPU clock where the log begins; 0 if it is whole */
	/* The clocks where reading began, if the window spared reading what came before; else 0. */
	uint64_t read_from_ns, read_from_cpu_ns;
	bool has_event; /* the chosen one, and it was available */
	bool has_any_event;
	uint64_t covered, system; /* its records' weight before filters, and the kernel's part */
	uint64_t sample_count, unplaced_ns;
	VECTOR(struct clock_reading) clocks;
	uint32_t stand_in_threads[STAND_INS]; /* one more than their index */
	uint64_t latest_threadless_ns;
	uint64_t exact_total;
	uint64_t faults[4]; /* its process's totals at its end, by FAULTS_* bits; 0 if unknown */
};

struct builder {
	struct profile *profile;
	const struct profile_options *options;
	struct recording recording;
	struct symbolizer *symbolizer;
	struct image *images; /* by log */

	const char *logged_event; /* what the logs call profile->event */
	bool is_event_assumed;	  /* none was asked for, and no log had defined one yet */
	enum heap_view { HEAP_ALLOCATED, HEAP_LIVE, HEAP_PEAK } heap_view;
	bool keeps_samples, finds_locks;
	bool filters_threads, filters_time;
	struct coverage coverage[COVERAGE_SCOPES];
	uint64_t dropped_threadless, dropped_undated; /* might have passed the filters */
	uint64_t all_weights; /* of every event: no other sum can be larger */

	VECTOR(struct profile_module) modules; /* also those without a sample */
	VECTOR(struct site) sites;
	struct stack_tree site_nodes;	       /* until naming, with sites in place of frames */
	VECTOR(struct profile_sample) samples; /* in site_nodes, until naming hands them over */
	VECTOR(uint32_t) inferred_samples;     /* indices into those */
	VECTOR(struct futex_use) futex_uses;
	VECTOR(uint64_t) latest_ns; /* of each thread's samples */
	struct string_pool module_keys, function_keys;
	struct intmap branches, site_by_key, function_by_code, event_by_name;
};

static inline bool is_in_window(const struct profile *profile, uint64_t time_ns)
{
	return time_ns >= profile->from_ns && time_ns < profile->to_ns;
}

/* Adds to all_weights; false past PROFILE_MAX_WEIGHT, which weight_error describes. */
bool builder_admit_weight(struct builder *builder, uint64_t weight);
struct error *weight_error(const char *path);

/* For what is not a sample at all. */
enum { NO_ACTIVITY = LOG_BLOCKED + 1 };

/* Adds a sample's weight to its thread, process and profile. */
void profile_tally(struct profile *profile, const struct profile_sample *sample, unsigned activity);

/* The same, and to its node. */
void builder_tally(struct builder *builder, const struct profile_sample *sample, unsigned activity);

/* Returns its index in profile->threads. */
uint32_t builder_add_thread(struct builder *builder, const struct profile_thread *thread);

/* The time, moved up to that thread's latest if it is earlier. thread may be PROFILE_NONE. */
uint64_t builder_order_time(struct builder *builder, uint32_t thread, uint64_t time_ns);
