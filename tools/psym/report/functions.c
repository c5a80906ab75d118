/* The tables of functions. */
#include <string.h>

#include "base/short_name.h"
#include "profile/query/own_code.h"
#include "psym/report/report.h"

enum { STANDARD_FUNCTIONS = 15, STANDARD_NATIVE_FUNCTIONS = 6 };
enum { LEAST_NATIVE_PERCENT = 10, NATIVE_NAME_COLUMNS = 30 };

/* By total, such frames would fill the first rows and tell nothing. */
static bool is_in_every_stack(const struct report *report, uint32_t index)
{
	static const char *const starts[] = {
		"_start", "__libc_start_main", "__libc_start_call_main", "clone",
		"clone3", "start_thread"};
	const struct totals *totals = &report->totals[index];
	if (percent(own_weight(totals), totals->total) >= 1)
		return false;
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (!strcmp(report->profile->functions.at[index].name, starts[i]))
			return true;
	return percent(totals->total, report->quality.sampled) >=
		       99.9 * report->quality.complete_stacks &&
	       report->quality.complete_stacks > 0.9;
}

static bool deserves_row(const struct report *report, uint32_t index)
{
	const struct profile_function *function = &report->profile->functions.at[index];
	const struct totals *totals = &report->totals[index];
	if (!function_is_ranked(function))
		return false;
	if (!totals->total || !report->settings->limit)
		return totals->total;
	return strcmp(report->settings->sort, "total") ? own_weight(totals)
						       : !is_in_every_stack(report, index);
}

/* Static functions of one name in one module differ only by their file. */
static bool *find_shared_names(const struct profile *profile)
{
	bool *shares_name = xcalloc(profile->functions.count, sizeof *shares_name);
	struct intmap firsts = {0};
	for (uint32_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.at[i];
		uint64_t key = hash_mix(hash_mix(1, (uintptr_t)function->name), function->module);
		uint32_t *first = intmap_slot(&firsts, key);
		if (*first == INTMAP_NONE)
			*first = i;
		else if (function->module != PROFILE_NONE)
			shares_name[*first] = shares_name[i] = true;
	}
	intmap_free(&firsts);
	return shares_name;
}

/* "from parse", or "60% from parse" if others call it too. */
static void add_caller_row(struct table *table, const struct report *report, uint32_t index,
			   const struct own_caller *caller)
{
	const char *name = function_label(&report->profile->functions.at[caller->function]);
	double share = percent(caller->weight, own_weight(&report->totals[index]));
	add_weights(table, report, &(struct totals){0});
	if (share >= 99.5)
		table_cell(table, "  from %s", name);
	else
		table_cell(table, "  %.0f%% from %s", share, name);
	table_favour_name(table);
	place_cell(table, report->profile, caller->function, caller->line);
	while (table->cells.count % table->columns.count)
		table_cell(table, "%s", "");
}

static void add_function(struct table *table, const struct report *report, uint32_t index,
			 bool shares_name)
{
	const struct profile_function *function = &report->profile->functions.at[index];
	add_weights(table, report, &report->totals[index]);
	if (shares_name && function->file && !function->label)
		table_cell(table, "%s@%s", function->name, basename(function->file));
	else
		table_cell(table, "%s", function_label(function));
	if (report->is_own[index])
		table_favour_name(table);
}

static void add_native_part(struct table *table, const struct report *report, uint32_t function,
			    struct native_part part)
{
	double share = percent(part.weight, own_weight(&report->totals[function]));
	if (share < LEAST_NATIVE_PERCENT) {
		table_cell(table, "%s", "");
		return;
	}
	AUTO_FREE char *name = shortened_name(report->profile->functions.at[part.function].name,
					      NATIVE_NAME_COLUMNS);
	table_cell(table, "%s %.0f%%", name, share);
}

static void print_function_table(const struct report *report, size_t limit, bool only_native,
				 const struct native_part *parts)
{
	enum { ROWS_WITH_CALLER = 5, LEAST_SECOND_CALLER_PERCENT = 25 };
	const struct profile *profile = report->profile;
	size_t rows = 0;
	AUTO_FREE bool *shares_name = find_shared_names(profile);
	AUTO_FREE struct own_caller *callers = profile_own_callers(profile, report->is_own);
	/* A deadlock has two sides, which wait in the same function. */
	AUTO_FREE struct own_caller *seconds =
		profile_is_wall_time(profile)
			? profile_next_own_callers(profile, report->is_own, callers)
			: NULL;
	struct hot_lines lines = profile_hot_lines(profile);
	struct table table = report_table(report);
	add_weight_columns(&table, report);
	table_column(&table, "function", COLUMN_NAME);
	table_column(&table, "where", COLUMN_ASIDE);
	if (parts)
		table_column(&table, "of which in", COLUMN_TEXT);
	for (size_t i = 0; i < profile->functions.count; i++) {
		uint32_t index = report->order[i];
		if (!deserves_row(report, index) ||
		    (only_native && !is_native_function(&profile->functions.at[index])) ||
		    rows++ >= limit)
			continue;
		add_function(&table, report, index, shares_name[index]);
		place_cell(&table, profile, index,
			   telling_line(report, &lines, index, PROFILE_NONE));
		if (parts)
			add_native_part(&table, report, index, parts[index]);
		if (callers[index].function == PROFILE_NONE ||
		    rows > side_limit(report, ROWS_WITH_CALLER))
			continue;
		add_caller_row(&table, report, index, &callers[index]);
		if (seconds && percent(seconds[index].weight, own_weight(&report->totals[index])) >=
				       LEAST_SECOND_CALLER_PERCENT)
			add_caller_row(&table, report, index, &seconds[index]);
	}
	hot_lines_free(&lines);
	table_print(&table);
	print_omitted(report, rows > limit ? rows - limit : 0);
}

void print_functions(const struct report *report, const struct native_part *parts)
{
	print_heading(report, "Hottest functions%s", report->scope ? report->scope : "");
	print_function_table(report, bound(report->settings->limit, STANDARD_FUNCTIONS), false,
			     parts);
}

void print_native_functions(const struct report *report)
{
	const struct profile *profile = report->profile;
	for (size_t i = 0; i < profile->functions.count; i++) {
		if (!is_native_function(&profile->functions.at[i]) ||
		    !own_weight(&report->totals[i]))
			continue;
		print_heading(report, "Hottest native functions%s",
			      report->scope ? report->scope : "");
		print_function_table(report, side_limit(report, STANDARD_NATIVE_FUNCTIONS), true,
				     NULL);
		return;
	}
}
