/* Of the allocations in a report, those that were not freed by its end. */
#include "base/short_name.h"
#include "profile/query/own_code.h"
#include "psym/report/report.h"
#include "psym/ui/paragraph.h"

enum { STANDARD_FUNCTIONS = 5 };

/* By the nearest function of the program's own, since that is where a leak is mended. */
struct holders {
	struct totals *totals;
	uint32_t *order;
	struct hot_lines lines;
};

static struct holders find_holders(const struct profile *live)
{
	struct holders holders = {.totals = xcalloc(live->functions.count, sizeof *holders.totals)};
	AUTO_FREE bool *is_own = profile_own_functions(live);
	AUTO_FREE uint32_t *nearest = profile_nearest_own(live, is_own);
	for (uint32_t i = 0; i < live->nodes.count; i++) {
		const struct profile_frame *frame =
			node_frame(live, nearest[i] == PROFILE_NONE ? i : nearest[i]);
		holders.totals[frame->function].self += node_self(live, i).weight;
		hot_lines_add(&holders.lines, frame->function, frame, node_self(live, i).weight);
	}
	holders.order = totals_order(holders.totals, live->functions.count, false);
	return holders;
}

static void release(struct holders *holders)
{
	free(holders->totals);
	free(holders->order);
	hot_lines_free(&holders->lines);
}

static struct amount end_of(const struct profile *live)
{
	return live->to_ns < live->duration_ns ? amount(LOG_UNIT_NS, live->to_ns)
					       : (struct amount){"the end"};
}

void print_live_summary(const struct report *report)
{
	const struct profile *live = report->live;
	if (!live || !live->total_weight)
		return;
	struct holders holders = find_holders(live);
	uint32_t first = *holders.order;
	AUTO_FREE char *place = line_or_place(live, first, hot_line(&holders.lines, first));
	AUTO_FREE char *name = shortened_name(live->functions.at[first].name, PLAIN_NAME_COLUMNS);
	struct paragraph line = paragraph_start(report->out, STYLE_BOLD, "Live");
	paragraph_add(&line, "%s at %s", amount(live->unit, live->total_weight).text,
		      end_of(live).text);
	paragraph_add(&line, ", %.0f%% from %s%s%s",
		      percent(holders.totals[first].self, live->total_weight), name,
		      *place ? " in " : "", place);
	paragraph_end(&line);
	release(&holders);
}

void print_live(const struct report *report)
{
	const struct profile *live = report->live;
	if (!live)
		return;
	print_heading(report, "Still live at %s: %s", end_of(live).text,
		      amount(live->unit, live->total_weight).text);
	struct holders holders = find_holders(live);
	size_t limit = side_limit(report, STANDARD_FUNCTIONS), rows = 0;
	struct table table = report_table(report);
	table_column(&table, "", COLUMN_NUMBER);
	table_column(&table, "", COLUMN_NAME);
	table_column(&table, "", COLUMN_ASIDE);
	for (size_t i = 0; i < live->functions.count; i++) {
		uint32_t function = holders.order[i];
		if (!holders.totals[function].self || rows++ >= limit)
			continue;
		weight_cell(&table, live, holders.totals[function].self);
		table_cell(&table, "%s", function_label(&live->functions.at[function]));
		table_favour_name(&table);
		place_cell(&table, live, function, hot_line(&holders.lines, function));
	}
	table_print(&table);
	print_omitted(report, rows > limit ? rows - limit : 0);
	release(&holders);
}
