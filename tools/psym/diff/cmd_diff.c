#include <string.h>

#include "export/flame/flamegraph.h"
#include "profile/quality/quality.h"
#include "profile/query/endings.h"
#include "profile/query/idle.h"
#include "psym/cli/load.h"
#include "psym/cli/options.h"
#include "psym/diff/output.h"
#include "psym/ui/output.h"
#include "psym/ui/terminal.h"

enum { EXIT_REGRESSION = 3 };

static const char *graph_path;
static bool as_json, counts_idle, takes_any_ending;
static double fail_above = -1, drift = -1;
static uint64_t limit = 15;

typedef void graph_writer(FILE *out, const struct comparison *comparison,
			  const struct flame_origin *origin);

static graph_writer *writer_for(const char *path)
{
	const char *suffix = strrchr(path, '.');
	if (suffix && (!strcasecmp(suffix, ".html") || !strcasecmp(suffix, ".htm")))
		return flamegraph_write_diff_html;
	if (!suffix || strcasecmp(suffix, ".svg") != 0)
		usage_error("-o draws a flame graph: give it a name that ends in .html or .svg");
	return flamegraph_write_diff_svg;
}

/* Returns the operands with a NULL after each side, to be freed. */
static char **split_sides(const struct arguments *arguments, struct diff *diff)
{
	size_t count = arguments->operand_count, divide = 0;
	char **paths = xcalloc(count + 2, sizeof *paths);
	memcpy(paths, arguments->operands, count * sizeof *paths);
	while (divide < count && strcmp(paths[divide], "vs") != 0)
		divide++;
	if (count == 2 && divide == count) {
		divide = 1;
		paths[2] = paths[1];
	} else if (divide == 0 || divide + 1 >= count) {
		usage_error(
			"give two recordings, or two lists of them with the word vs in between");
	}
	paths[divide] = NULL;
	diff->paths[BEFORE] = paths;
	diff->paths[AFTER] = paths + divide + 1;
	return paths;
}

/* The first event that both recorded, to be freed; NULL if there is none. */
static char *common_event(const struct profile *before, const struct profile *after)
{
	for (size_t i = 0; i < before->events.count; i++) {
		for (size_t j = 0; j < after->events.count; j++) {
			const struct profile_event *a = &before->events.at[i],
						   *b = &after->events.at[j];
			if (!strcmp(a->name, b->name) && a->status != LOG_EVENT_UNAVAILABLE &&
			    b->status != LOG_EVENT_UNAVAILABLE)
				return xstrdup(a->name);
		}
	}
	return NULL;
}

static void load_sides(const struct diff *diff, struct profile_options options,
		       struct profile *sides[SIDES])
{
	for (enum side side = BEFORE; side < SIDES; side++)
		sides[side] = load_profile_quietly(diff->paths[side], &options);
	if (!strcmp(sides[BEFORE]->event, sides[AFTER]->event))
		return;
	AUTO_FREE char *event = common_event(sides[BEFORE], sides[AFTER]);
	options.event = event;
	for (enum side side = BEFORE; event && side < SIDES; side++) {
		profile_free(sides[side]);
		sides[side] = load_profile_quietly(diff->paths[side], &options);
	}
}

static void check_side(struct profile *profile, const char *path,
		       const struct profile_options *options)
{
	print_notices(&profile->notices);
	if (profile->run_count > 1 && asks_for_window(options))
		fail(error_with_remedy("leave the warm-up out when recording, with PSAMP_DELAY",
				       "a range of time would cut each of %u runs differently",
				       profile->run_count));
	if (!profile->total_weight && fail_above >= 0)
		fail(error_with_remedy("check the recording and the filters with psym report",
				       "%s has no samples, so the gate cannot judge", path));
	if (graph_path)
		profile_assess(profile); /* the page shows its warnings */
}

/* A run that stopped early looks like a faster one. */
static void check_endings(struct profile *sides[SIDES])
{
	struct error *error =
		takes_any_ending ? NULL : endings_compare(sides[BEFORE], sides[AFTER]);
	if (error && fail_above >= 0)
		fail(error_with_remedy(error->remedy, "the gate cannot judge: %s", error->message));
	warning(error);
}

static int run_diff(const struct arguments *arguments)
{
	struct diff diff = {.fail_above = fail_above};
	AUTO_FREE char **paths = split_sides(arguments, &diff);
	graph_writer *write_graph = graph_path ? writer_for(graph_path) : NULL;
	struct profile *sides[SIDES];
	struct profile_options options = arguments->options;
	options.locks = counts_idle || asks_for_idle(&options) ? LOCKS_IGNORED : LOCKS_AWAITED;
	load_sides(&diff, options, sides);
	check_endings(sides);
	for (enum side side = BEFORE; side < SIDES; side++)
		check_side(sides[side], *diff.paths[side], &arguments->options);
	struct comparison *comparison;
	check(comparison_new(sides[BEFORE], sides[AFTER], &options,
			     drift < 0 ? DRIFT_LIMIT_AUTO : drift / 100, &comparison));
	diff.comparison = comparison;
	if (fail_above >= 0)
		diff.regressions = find_regressions(comparison, fail_above / 100);

	if (write_graph) {
		FILE *out = output_open(graph_path);
		struct flame_origin origin = {&arguments->options,
					      {diff.paths[BEFORE], diff.paths[AFTER]}};
		write_graph(out, comparison, &origin);
		output_close(out);
	}
	if (as_json)
		diff_write_json(stdout, &diff);
	else
		diff_write_text(stdout, &diff, limit);

	vector_free(&diff.regressions.found);
	comparison_free(comparison);
	profile_free(sides[BEFORE]);
	profile_free(sides[AFTER]);
	return diff.regressions.found.count ? EXIT_REGRESSION : EXIT_SUCCESS;
}

static const struct flag flags[] = {
	{"fail-above", 0, FLAG_DOUBLE, &fail_above, "PERCENT",
	 "exit with 3 if a function grew by more, beyond noise"},
	{"drift", 0, FLAG_DOUBLE, &drift, "PERCENT",
	 "how far the machine's speed may differ (default: measured, or 12)"},
	{"any-ending", 0, FLAG_SWITCH, &takes_any_ending, NULL,
	 "judge runs that failed or ended differently too"},
	{"idle", 0, FLAG_SWITCH, &counts_idle, NULL,
	 "count the waits of idle threads in the first table"},
	{"output", 'o', FLAG_STRING, &graph_path, "FILE",
	 "also draw a flame graph, *.html or *.svg"},
	{"limit", 'n', FLAG_UINT, &limit, "N", "list N functions (default: 15; 0 for all)"},
	{"json", 0, FLAG_SWITCH, &as_json, NULL, "print every function as JSON"},
	{0},
};

const struct command diff_command = {
	.name = "diff",
	.operands = "BEFORE AFTER | BEFORE... vs AFTER...",
	.summary = "show what changed between recordings, and what is only noise",
	.details =
		"Compares absolute time, or the event's own unit, function by function. Both sides\n"
		"should do the same work. Several runs on a side are repetitions: their means are\n"
		"compared, and their spread tells the noise.\n",
	.examples = "psym diff old.data new.data\n"
		    "psym diff old.data new.data -o diff.html\n"
		    "psym diff --fail-above 5 old.*/ vs new.*/\n",
	.flags = flags,
	.traits = READS_PROFILE | WRITES_COMMAND,
	.run = run_diff,
};
