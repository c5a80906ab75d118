/* The overview of wall time leaves the waits of idle threads to a table of their own. */
#include "profile/query/idle.h"

#include <string.h>

#include "profile/query/waits.h"
#include "psym/report/report.h"

enum { STANDARD_STACKS = 3, STANDARD_DEPTH = 4, FIGURE_COLUMNS = 28 };

/* Its profile has tallies of its own, and shares all else with the whole one. */
struct busy_report {
	struct report report;
	struct profile profile;
	struct stack_sums idle;
};

static void take_out(struct busy_report *busy, const struct profile_sample *sample)
{
	struct profile *profile = &busy->profile;
	struct node_tally *tally =
		&profile->nodes.tallies.at[intmap_get(&profile->nodes.tally_by_node, sample->node)];
	tally->weight -= sample->weight;
	tally->count--;
	profile->total_weight -= sample->weight;
	profile->sample_count--;
	busy->report.quality.sampled -= sample->weight;
	busy->report.quality.by_activity[LOG_BLOCKED] -= sample->weight;
	busy->report.idle_by_thread[sample->thread] += sample->weight;
	stack_sums_add(&busy->idle, 0, sample);
}

struct report *busy_report_new(const struct report *whole)
{
	const struct profile *profile = whole->profile;
	AUTO_FREE bool *idle = profile_is_wall_time(profile) && !whole->settings->idle &&
					       !asks_for_idle(&whole->arguments->options)
				       ? profile_idle_samples(profile)
				       : NULL;
	if (!idle)
		return NULL;
	struct busy_report *busy = xcalloc(1, sizeof *busy);
	*busy = (struct busy_report){
		*whole, *profile, {profile, whole->is_own, .depth = STANDARD_DEPTH}};
	size_t size = profile->nodes.tallies.count * sizeof(struct node_tally);
	busy->profile.nodes.tallies.at = memcpy(xmalloc(size), profile->nodes.tallies.at, size);
	busy->report.profile = &busy->profile;
	busy->report.scope = ", without idle threads";
	busy->report.idle_by_thread = xcalloc(profile->threads.count, sizeof(uint64_t));
	for (size_t i = 0; i < profile->samples.count; i++)
		if (idle[i])
			take_out(busy, &profile->samples.at[i]);
	stack_sums_sort(&busy->idle);
	report_prepare(&busy->report);
	return &busy->report;
}

void busy_report_free(struct report *report)
{
	struct busy_report *busy = (struct busy_report *)report;
	if (!busy)
		return;
	stack_sums_free(&busy->idle);
	vector_free(&busy->profile.nodes.tallies);
	free(report->idle_by_thread);
	report_release(report);
	free(busy);
}

void print_idle_waits(const struct report *report)
{
	const struct stack_sums *sums = &((const struct busy_report *)report)->idle;
	const struct stack_group *idle = sums->groups.at;
	size_t limit = with_last_row(side_limit(report, STANDARD_STACKS), idle->stacks.count);
	print_heading(report, "Idle: %s of waiting for work (--idle counts it above)",
		      amount(LOG_UNIT_NS, idle->weight).text);
	struct table table = report_table(report);
	table_column(&table, "", COLUMN_NUMBER);
	table_column(&table, "", COLUMN_NUMBER);
	table_column(&table, "", COLUMN_NAME);
	for (size_t i = 0; i < idle->stacks.count && i < limit; i++) {
		const struct summed_stack *stack = &idle->stacks.at[i];
		table_cell(&table, "%s", amount(LOG_UNIT_NS, stack->weight).text);
		table_cell(&table, "%s thread%s", amount(LOG_UNIT_COUNT, stack->thread_count).text,
			   stack->thread_count == 1 ? " " : "s");
		add_stack_cells(&table, sums->profile, "", stack->functions, stack->depth,
				FIGURE_COLUMNS);
	}
	table_print(&table);
	print_omitted(report, idle->stacks.count > limit ? idle->stacks.count - limit : 0);
}
