/* The hottest path, and the trees of callers and callees. */
#include <sys/param.h>

#include "profile/query/lookup.h"
#include "psym/report/report.h"

enum { PATH_ROWS = 8, STANDARD_ROOTS = 5, FOCUSED_DEPTH = 10, UNFOCUSED_DEPTH = 4 };

/* jq refuses documents that nest much deeper. */
enum { DEEPEST_JSON = 60, DEEPEST_TEXT = LOG_MAX_DEPTH };

static void start_table(struct table *table)
{
	table_column(table, "", COLUMN_NUMBER);
	table_column(table, "", COLUMN_NAME);
	table_column(table, "", COLUMN_ASIDE);
}

static void add_call(struct table *table, const struct report *report, const struct call *call,
		     size_t level, const struct profile_frame *line)
{
	const struct profile *profile = report->profile;
	weight_cell(table, profile, call->weight);
	table_cell(table, "%*s%s", 2 * (int)level, "",
		   function_label(&profile->functions.at[call->function]));
	if (report->is_own[call->function])
		table_favour_name(table);
	place_cell(table, profile, call->function, line);
}

/* Of a long path: its end, the program's last frame, and those where most weight branches off. */
static bool *choose_frames(const struct report *report, const struct call *path, size_t length,
			   size_t rows)
{
	enum { LAST_FRAMES = 3 };
	AUTO_FREE struct totals *scores = xcalloc(length, sizeof *scores);
	bool has_own = false;
	for (size_t i = length; i--;) {
		uint32_t function = path[i].function;
		bool is_own = report->is_own[function];
		bool is_named = report->profile->functions.at[function].kind != FUNCTION_UNNAMED;
		scores[i].total = pair_key(2 * is_named + is_own, (uint32_t)i);
		scores[i].self = i + LAST_FRAMES >= length || (is_own && !has_own)
					 ? UINT64_MAX
					 : path[i].weight - path[i + 1].weight;
		has_own |= is_own;
	}
	AUTO_FREE uint32_t *order = totals_order(scores, length, false);
	bool *shown = xcalloc(length, sizeof *shown);
	for (size_t i = 0; i < length && i < rows; i++)
		shown[order[i]] = true;
	return shown;
}

void print_hottest_path(const struct report *report)
{
	struct call_tree path = hottest_path(report->profile, report->quality.sampled / 100);
	AUTO_FREE bool *shown =
		choose_frames(report, path.at, path.count, side_limit(report, PATH_ROWS));
	if (path.count)
		print_heading(report, "Hottest path%s", report->scope ? report->scope : "");
	struct table table = report_table(report);
	start_table(&table);
	struct hot_lines lines = profile_hot_lines(report->profile);
	for (size_t i = 0, hidden = 0; i < path.count; i++) {
		if (!shown[i] && (hidden || !shown[i + 1])) {
			hidden++;
			continue;
		}
		if (hidden) {
			table_cell(&table, "%s", "");
			table_cell(&table, "... %zu frames", hidden);
			table_cell(&table, "%s", "");
		}
		hidden = 0;
		uint32_t callee = i + 1 < path.count ? path.at[i + 1].function : PROFILE_NONE;
		add_call(&table, report, &path.at[i], 0,
			 telling_line(report, &lines, path.at[i].function, callee));
	}
	hot_lines_free(&lines);
	table_print(&table);
	vector_free(&path);
}

/* The functions that --focus names, or else the hottest. Ends in PROFILE_NONE. */
static uint32_t *choose_roots(const struct report *report)
{
	const struct profile *profile = report->profile;
	const char *const *focus = report->arguments->options.focus;
	AUTO_FREE bool *matches = xcalloc(profile->functions.count, sizeof *matches);
	for (const char *const *each = focus; is_listed(each); each++)
		error_free(profile_match_functions(profile, *each, matches));
	uint32_t *roots = xcalloc(profile->functions.count + 1, sizeof *roots);
	size_t count = 0, limit = bound(report->settings->limit, STANDARD_ROOTS);
	for (size_t i = 0; i < profile->functions.count && count < limit; i++) {
		uint32_t index = report->order[i];
		if (is_listed(focus) ? matches[index]
				     : profile->functions.at[index].kind != FUNCTION_PSEUDO &&
					       own_weight(&report->totals[index]))
			roots[count++] = index;
	}
	roots[count] = PROFILE_NONE;
	return roots;
}

struct view {
	const struct report *report;
	struct call_tree tree;
	size_t depth;
	const struct hot_lines *lines; /* for the text of callers; else NULL */
};

static struct view view_of(const struct report *report, uint32_t function, bool callers,
			   size_t depth)
{
	const struct profile *profile = report->profile;
	return (struct view){report,
			     callers ? call_tree_callers(profile, function, depth)
				     : call_tree_callees(profile, function),
			     depth, NULL};
}

static bool is_shown(const struct view *view, uint32_t call, size_t level)
{
	if (call == PROFILE_NONE || level > view->depth || !view->tree.at[call].weight)
		return false;
	double share = percent(view->tree.at[call].weight, view->tree.at->weight);
	return share >= view->report->settings->min_percent;
}

static void add_rows(struct table *table, const struct view *view, uint32_t call, size_t level)
{
	const struct call *calls = view->tree.at;
	uint32_t callee = level ? calls[calls[call].parent].function : PROFILE_NONE;
	add_call(table, view->report, &calls[call], level,
		 view->lines ? telling_line(view->report, view->lines, calls[call].function, callee)
			     : NULL);
	for (uint32_t i = calls[call].first_child; is_shown(view, i, level + 1);
	     i = calls[i].next_sibling)
		add_rows(table, view, i, level + 1);
}

void print_calls(const struct report *report, bool callers)
{
	AUTO_FREE uint32_t *roots = choose_roots(report);
	struct hot_lines lines = profile_hot_lines(report->profile);
	for (const uint32_t *root = roots; *root != PROFILE_NONE; root++) {
		size_t standard = roots[1] == PROFILE_NONE ? FOCUSED_DEPTH : UNFOCUSED_DEPTH;
		size_t depth = MIN(bound(report->settings->depth, standard), DEEPEST_TEXT);
		struct view view = view_of(report, *root, callers, depth);
		view.lines = callers ? &lines : NULL;
		print_heading(report, "%s of %s", callers ? "Callers" : "Callees",
			      function_label(&report->profile->functions.at[*root]));
		struct table table = report_table(report);
		start_table(&table);
		add_rows(&table, &view, 0, 0);
		table_print(&table);
		vector_free(&view.tree);
	}
	hot_lines_free(&lines);
}

static void json_call(struct json *json, const struct view *view, const char *key, uint32_t call,
		      size_t level)
{
	const struct call *calls = view->tree.at;
	json_begin_object(json, NULL);
	json_function_name(json, view->report->profile, calls[call].function);
	json_weight(json, view->report->profile, "", calls[call].weight);
	json_begin_array(json, key);
	for (uint32_t i = calls[call].first_child; is_shown(view, i, level + 1);
	     i = calls[i].next_sibling)
		json_call(json, view, key, i, level + 1);
	json_end_array(json);
	json_end_object(json);
}

void json_calls(struct json *json, const struct report *report, bool callers)
{
	const char *key = callers ? "callers" : "callees";
	size_t depth = MIN(bound(report->settings->depth, DEEPEST_JSON), DEEPEST_TEXT);
	AUTO_FREE uint32_t *roots = choose_roots(report);
	json_begin_array(json, key);
	for (const uint32_t *root = roots; *root != PROFILE_NONE; root++) {
		struct view view = view_of(report, *root, callers, depth);
		json_call(json, &view, key, 0, 0);
		vector_free(&view.tree);
	}
	json_end_array(json);
}
