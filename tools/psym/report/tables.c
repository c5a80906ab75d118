/* The columns of weights, and the tables of modules and events. */
#include <string.h>

#include "psym/report/report.h"

enum { STANDARD_MODULES = 5 };

static bool is_narrow(const struct report *report)
{
	return line_columns(report->out) < FILE_COLUMNS && report->settings->limit;
}

static void share_cell(struct table *table, const struct profile *profile, uint64_t weight)
{
	if (weight)
		table_cell(table, "%.1f%%", percent(weight, profile->total_weight));
	else
		table_cell(table, "%s", "");
}

/* The sum by which rows are ordered, and the share of the total. */
static void add_narrow_columns(struct table *table, const struct report *report)
{
	static const char *const titles[2][2] = {{"self", "self+wait"},
						 {"self+system", "self+sys+wait"}};
	const uint64_t *by_activity = report->quality.by_activity;
	bool has_waiting = by_activity[LOG_RUNNABLE] || by_activity[LOG_BLOCKED];
	table_column(table, titles[by_activity[LOG_IN_SYSTEM] != 0][has_waiting], COLUMN_NUMBER);
	table_column(table, "total",
		     strcmp(report->settings->sort, "total") ? COLUMN_SPARE_NUMBER : COLUMN_NUMBER);
}

void add_weight_columns(struct table *table, const struct report *report)
{
	if (is_narrow(report)) {
		add_narrow_columns(table, report);
		return;
	}
	const uint64_t *by_activity = report->quality.by_activity;
	table_column(table, "self", COLUMN_NUMBER);
	if (by_activity[LOG_IN_SYSTEM])
		table_column(table, "system", COLUMN_NUMBER);
	if (by_activity[LOG_RUNNABLE] || by_activity[LOG_BLOCKED])
		table_column(table, "waiting", COLUMN_NUMBER);
	table_column(table, "total", COLUMN_NUMBER);
}

void add_weights(struct table *table, const struct report *report, const struct totals *totals)
{
	const struct profile *profile = report->profile;
	const uint64_t *by_activity = report->quality.by_activity;
	bool has_waiting = by_activity[LOG_RUNNABLE] || by_activity[LOG_BLOCKED];
	if (is_narrow(report)) {
		weight_cell(table, profile, own_weight(totals));
		share_cell(table, profile, totals->total);
		return;
	}
	weight_cell(table, profile, totals->self + totals->causes);
	/* Four percentages would leave no room for names. */
	if (by_activity[LOG_IN_SYSTEM] && has_waiting)
		table_cell(table, "%s",
			   totals->system ? amount(profile->unit, totals->system).text : "");
	else if (by_activity[LOG_IN_SYSTEM])
		weight_cell(table, profile, totals->system);
	if (has_waiting)
		weight_cell(table, profile, totals->waiting);
	weight_cell(table, profile, totals->total);
}

void print_modules(const struct report *report)
{
	const struct profile *profile = report->profile;
	uint32_t generated = (uint32_t)profile->modules.count;
	AUTO_FREE uint32_t *groups = xcalloc(profile->nodes.count, sizeof *groups);
	for (uint32_t i = 0; i < profile->nodes.count; i++)
		groups[i] = node_is_generated(profile, i) ||
					    node_function(profile, i)->kind == FUNCTION_JIT
				    ? generated
				    : node_function(profile, i)->module;
	AUTO_FREE struct totals *totals = profile_group_totals(profile, groups, generated + 1);
	AUTO_FREE uint32_t *order = order_by_own_weight(totals, generated + 1);
	size_t limit = side_limit(report, STANDARD_MODULES), rows = 0;
	if (!own_weight(&totals[order[0]]))
		return;
	const char *outside_files = profile_languages(profile) >> LOG_LANGUAGE_PYTHON & 1
					    ? "[interpreted code]"
					    : "[generated code]";
	print_heading(report, "Programs and libraries");
	struct table table = report_table(report);
	add_weight_columns(&table, report);
	table_column(&table, "module", COLUMN_NAME);
	for (size_t i = 0; i <= generated; i++) {
		if (!own_weight(&totals[order[i]]) || rows++ >= limit)
			continue;
		add_weights(&table, report, &totals[order[i]]);
		table_cell(&table, "%s",
			   order[i] == generated ? outside_files
						 : profile->modules.at[order[i]].name);
	}
	table_print(&table);
	print_omitted(report, rows > limit ? rows - limit : 0);
}

void print_events(const struct report *report)
{
	const struct profile *profile = report->profile;
	if (profile->events.count < 2)
		return;
	print_heading(report, "Events (-e shows another)");
	struct table table = report_table(report);
	table_column(&table, "total", COLUMN_NUMBER);
	table_column(&table, "samples", COLUMN_NUMBER);
	table_column(&table, "event", COLUMN_NAME);
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.at[i];
		bool is_missing = event->status == LOG_EVENT_UNAVAILABLE;
		table_cell(&table, "%s",
			   is_missing ? "unavailable"
				      : amount(event->unit, event_total(event)).text);
		table_cell(&table, "%s",
			   is_missing ? "" : amount(LOG_UNIT_COUNT, event->sample_count).text);
		table_cell(&table, "%s%s", event->name,
			   event->status == LOG_EVENT_DEGRADED ? " (degraded)" : "");
	}
	table_print(&table);
}
