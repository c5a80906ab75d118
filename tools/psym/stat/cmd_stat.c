/* psym stat: totals for a process tree. Most come from wait4, and need no perf events. */
#include <string.h>
#include <sys/prctl.h>

#include "abi/settings.h"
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

static void add_events(tallies *list, const char *typed)
{
	AUTO_FREE char *tidy = xstrdup(typed);
	event_list_tidy(typed, tidy);
	struct counter counter;
	const char *names = tidy, *item;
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

static uint64_t ns_of(struct timeval time)
{
	return (uint64_t)(time.tv_sec * 1000000 + time.tv_usec) * 1000;
}

static void add_usage(struct statistics *statistics, const struct rusage *usage)
{
	statistics->user_ns = ns_of(usage->ru_utime);
	statistics->system_ns = ns_of(usage->ru_stime);
	statistics->peak_memory_bytes = 1024 * (uint64_t)usage->ru_maxrss;
	tallies *list = &statistics->tallies;
	tallies_add_known(list, "page-faults", usage->ru_minflt + usage->ru_majflt);
	tallies_add_known(list, "minor-faults", usage->ru_minflt);
	tallies_add_known(list, "major-faults", usage->ru_majflt);
	tallies_add_known(list, "context-switches", usage->ru_nvcsw + usage->ru_nivcsw);
	tallies_add_known(list, "preemptions", usage->ru_nivcsw);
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
	struct child_end end = child_run(child_fork(arguments->operands));
	struct statistics statistics = {arguments->operands, end.status, end.elapsed_ns,
					.left_processes = end.left_processes};
	add_usage(&statistics, &end.usage);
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
