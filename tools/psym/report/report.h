/* The parts of psym report. Each print_ function writes nothing if it has nothing to say. */
#pragma once
#include "profile/quality/quality.h"
#include "profile/query/call_tree.h"
#include "profile/query/languages.h"
#include "profile/query/lines.h"
#include "profile/query/totals.h"
#include "profile/units.h"
#include "psym/command.h"
#include "psym/ui/json_units.h"
#include "psym/ui/table.h"

#define NOT_SET UINT64_MAX

struct report_settings {
	bool json, callers, callees, syscalls, locks, idle;
	const char *sort, *output;
	uint64_t limit, depth; /* NOT_SET, 0 for no bound, or a bound */
	double min_percent;
};

struct report {
	FILE *out;
	const struct report_settings *settings;
	const struct arguments *arguments;
	const struct profile *profile;
	const struct profile *live;    /* of its allocations, those never freed; else NULL */
	const struct profile *holders; /* with --locks: of the samples that hold a mutex */
	uint64_t *idle_by_thread;      /* what a busy report has left out; else NULL */
	struct report *in_language;    /* the same with --frames language, if it leads; else NULL */
	const char *scope; /* for headings, if the profile is only a part of what was read */
	struct quality quality;
	struct totals *totals; /* by function */
	bool *is_own;	       /* likewise: see own_code.h */
	uint32_t *order;       /* all functions, in the order of --sort */
};

/* Sets totals, is_own and order from the rest. */
void report_prepare(struct report *report);
void report_release(struct report *report);

/* A setting's bound, with `standard` if it was not set. */
size_t bound(uint64_t setting, size_t standard);

/* What a function spends itself, and in the kernel on its behalf. */
uint64_t own_weight(const struct totals *totals);

/* The indexes of totals by falling own weight, to be freed. */
uint32_t *order_by_own_weight(const struct totals *totals, size_t count);

/* The rows of a lesser table: only --limit 0 changes them. */
size_t side_limit(const struct report *report, size_t standard);

/* A single further row takes no more room than saying that it was left out. */
static inline size_t with_last_row(size_t limit, size_t count)
{
	return count > limit && count - limit == 1 ? count : limit;
}

/* The kernel's count if it gave one, else what the samples add up to. */
uint64_t event_total(const struct profile_event *event);

/* Equal for the images of one process. */
uint64_t process_key(const struct profile_process *process);

/* Its module's name, or the source file of generated code; "" if there is neither. */
const char *function_place(const struct profile *profile, uint32_t function);

/* "parser.c:12", or its place if line is NULL. To be freed. */
char *line_or_place(const struct profile *profile, uint32_t function,
		    const struct profile_frame *line);
void place_cell(struct table *table, const struct profile *profile, uint32_t function,
		const struct profile_frame *line);

/* The line of a function that calls callee most, or has most of its own time for PROFILE_NONE. NULL
 * in a native library, whose name says more. */
const struct profile_frame *telling_line(const struct report *report, const struct hot_lines *lines,
					 uint32_t function, uint32_t callee);

PRINTF_LIKE(2, 3) void print_heading(const struct report *report, const char *format, ...);

/* An empty table. Whoever asks for all rows or all levels gets names whole. */
struct table report_table(const struct report *report);

/* "1.234 s  24.6%", or nothing for 0. */
void weight_cell(struct table *table, const struct profile *profile, uint64_t weight);

/* Says how many rows --limit left out. */
void print_omitted(const struct report *report, size_t count);

/*
 * Ends a row with "lead f <- g <- h", for functions from the innermost on. Callers that do not fit
 * beside other cells of `taken` columns go on in further rows.
 */
void add_stack_cells(struct table *table, const struct profile *profile, const char *lead,
		     const uint32_t *functions, size_t depth, size_t taken);

/* The member "frames". */
void json_frames(struct json *json, const struct profile *profile, const uint32_t *functions,
		 size_t depth);

/* The members "name" and "module". */
void json_function_name(struct json *json, const struct profile *profile, uint32_t function);

/* summary.c */
void print_summary(const struct report *report);
void print_details(const struct report *report); /* what the first screen has no room for */

/* notices.c */
void print_leading_notice(const struct report *report);
void print_further_notices(const struct report *report);

/* next_steps.c */
void print_next_steps(const struct report *report);

/* functions.c */
void print_functions(const struct report *report, const struct native_part *parts); /* or NULL */
void print_native_functions(const struct report *report);

/* tables.c */
void add_weight_columns(struct table *table, const struct report *report);
void add_weights(struct table *table, const struct report *report, const struct totals *totals);
void print_modules(const struct report *report);
void print_events(const struct report *report);

/* languages.c */
struct report *language_report_new(const struct report *whole);
void language_report_free(struct report *report);
void print_language_tables(const struct report *report);

/* groups.c: processes, threads and labels. idle_by_thread may be NULL. */
void print_groups(const struct report *report, const uint64_t *idle_by_thread);

/* idle.c. A busy report is NULL if no thread is left out. */
struct report *busy_report_new(const struct report *whole);
void busy_report_free(struct report *busy);
void print_idle_waits(const struct report *busy);

/* locks.c */
void print_locks(const struct report *report);
void json_locks(struct json *json, const struct report *report);
uint64_t contended_weight(const struct profile *profile);

/* calls.c */
void print_hottest_path(const struct report *report);
void print_calls(const struct report *report, bool callers);
void json_calls(struct json *json, const struct report *report, bool callers);

/* syscalls.c */
void print_syscalls(const struct report *report, bool with_stacks);
void json_syscalls(struct json *json, const struct report *report);

/* imports.c */
void print_imports(const struct report *report);

/* live.c */
void print_live_summary(const struct report *report);
void print_live(const struct report *report);

/* values.c */
void print_values(const struct report *report);
void json_values(struct json *json, const struct report *report);

/* json.c */
void print_json(const struct report *report);
