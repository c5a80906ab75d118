/* Of the allocations in a report, those that were not freed by its end. */
#include "psym/report/report.h"

enum { STANDARD_FUNCTIONS = 5 };

void print_live(const struct report *report)
{
	const struct profile *live = report->live;
	if (!live)
		return;
	print_heading(report, "Still live at %s: %s",
		      live->to_ns < live->duration_ns ? amount(LOG_UNIT_NS, live->to_ns).text
						      : "the end",
		      amount(live->unit, live->total_weight).text);
	AUTO_FREE struct totals *totals = profile_function_totals(live);
	AUTO_FREE uint32_t *order = totals_order(totals, live->functions.count, false);
	size_t limit = side_limit(report, STANDARD_FUNCTIONS), rows = 0;
	struct table table = report_table(report);
	table_column(&table, "", COLUMN_NUMBER);
	table_column(&table, "", COLUMN_NAME);
	table_column(&table, "", COLUMN_ASIDE);
	for (size_t i = 0; i < live->functions.count && totals[order[i]].self; i++) {
		if (rows++ >= limit)
			continue;
		weight_cell(&table, live, totals[order[i]].self);
		table_cell(&table, "%s", live->functions.at[order[i]].name);
		table_cell(&table, "%s", function_place(live, order[i]));
	}
	table_print(&table);
	print_omitted(report, rows > limit ? rows - limit : 0);
}
