/* psym stat: totals for a process tree. Most come from getrusage, and need no perf events. */
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "abi/settings.h"
#include "base/clock.h"
#include "base/near.h"
#include "psym/cli/options.h"
#include "psym/launch/child.h"
#include "psym/launch/program.h"
#include "psym/stat/output.h"
#include "psym/ui/output.h"
#include "psym/ui/terminal.h"

#define DEFAULT_EVENTS "cycles,instructions,branches,branch-misses,cache-references,cache-misses"
#define ALWAYS_SHOWN "cpu,wall,page-faults,minor-faults,major-faults,context-switches"

static const char *const *event_lists;
static const char *output_path;
static bool as_json;

static struct error *unknown_event(const char *item, size_t length)
{
	AUTO_FREE char *name = xstrndup(item, length);
	struct near_matches near = {.word = name};
	for (const struct counter *counter = counter_table; *counter->name; counter++)
		near_offer(&near, counter->name);
	AUTO_FREE char *remedy = near_remedy(&near, "psym list shows the counters");
	return error_with_remedy(remedy, "'%s' is no event that can be counted", name);
}

static void add_events(tallies *list, const char *names)
{
	struct counter counter;
	const char *item;
	for (size_t length; event_list_next(&names, &item, &length);) {
		if (event_list_find(ALWAYS_SHOWN, item, length) >= 0)
			continue;
		if (!counter_find(item, length, &counter))
			fail_with(EXIT_USAGE, unknown_event(item, length));
		if (event_list_find(ALWAYS_SHOWN, counter.name, strlen(counter.name)) < 0 &&
		    !tallies_find(list, counter.name))
			tallies_add_event(list, &counter);
	}
}

static uint64_t ns_between(struct timeval from, struct timeval to)
{
	return (uint64_t)((to.tv_sec - from.tv_sec) * 1000000 + to.tv_usec - from.tv_usec) * 1000;
}

/* Our trials, and whatever ran in this process before psym, are in `before`. */
static void add_usage(struct statistics *statistics, const struct rusage *before,
		      const struct child_end *end)
{
	struct rusage after;
	getrusage(RUSAGE_CHILDREN, &after);
#define GROWTH(field) ((uint64_t)(after.field - before->field))
	statistics->user_ns = ns_between(before->ru_utime, after.ru_utime);
	statistics->system_ns = ns_between(before->ru_stime, after.ru_stime);
	statistics->peak_memory_bytes =
		1024 * (uint64_t)(GROWTH(ru_maxrss) ? after.ru_maxrss : end->usage.ru_maxrss);
	tallies *list = &statistics->tallies;
	tallies_add_known(list, "page-faults", GROWTH(ru_minflt) + GROWTH(ru_majflt));
	tallies_add_known(list, "minor-faults", GROWTH(ru_minflt));
	tallies_add_known(list, "major-faults", GROWTH(ru_majflt));
	tallies_add_known(list, "context-switches", GROWTH(ru_nvcsw) + GROWTH(ru_nivcsw));
	tallies_add_known(list, "preemptions", GROWTH(ru_nivcsw));
#undef GROWTH
}

static bool has_running_children(void)
{
	pid_t ended;
	while ((ended = waitpid(-1, NULL, WNOHANG)) > 0) {
	}
	return !ended;
}

static int run_stat(const struct arguments *arguments)
{
	if (!arguments->operand_count)
		usage_error("name the command to measure, as in: psym stat -- ./app");
	tallies events = {0};
	if (!event_lists)
		add_events(&events, DEFAULT_EVENTS);
	for (const char *const *names = event_lists; names && *names; names++)
		add_events(&events, *names);
	struct program program;
	struct error *error = program_inspect(arguments->operands[0], &program);
	if (error)
		fail_with(EXIT_NOT_FOUND, error);
	program_free(&program);
	FILE *out = output_path || as_json ? output_open(output_path) : stderr;

	/* An orphan's figures go to whoever reaps it. */
	prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
	struct rusage before;
	getrusage(RUSAGE_CHILDREN, &before);
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	struct child_end end = child_run(arguments->operands);
	struct statistics statistics = {arguments->operands, end.status,
					.elapsed_ns = clock_ns(CLOCK_MONOTONIC) - start_ns};
	statistics.left_processes = has_running_children();
	add_usage(&statistics, &before, &end);
	tallies_read(&events);
	for (size_t i = 0; i < events.count; i++)
		*vector_add(&statistics.tallies) = events.at[i];

	(as_json ? print_statistics_json : print_statistics)(out, &statistics);
	if (out != stderr)
		output_close(out);
	vector_free(&events);
	vector_free(&statistics.tallies);
	child_imitate(&end);
}

const struct command stat_command = {
	.name = "stat",
	.operands = "[--] CMD [ARGUMENT...]",
	.summary = "run a command and total its time, faults and counters",
	.details =
		"The totals cover all that the command starts. Time, memory, faults and switches\n"
		"need no perf events. The table goes to standard error and JSON to standard\n"
		"output, unless -o names a file. psym ends as the command ended.\n",
	.examples = "psym stat -- make -j8\n"
		    "psym stat -e cycles,instructions,r01c2 -- ./app\n"
		    "psym stat --json -o totals.json -- ./app\n",
	.flags =
		(const struct flag[]){
			{"event", 'e', FLAG_LIST, &event_lists, "EVENT",
			 "counters from psym list, in place of the usual six"},
			{"json", 0, FLAG_SWITCH, &as_json, NULL, "print one JSON object"},
			{"output", 'o', FLAG_STRING, &output_path, "FILE",
			 "write the totals there"},
			{0},
		},
	.traits = RUNS_PROGRAM,
	.run = run_stat,
};
