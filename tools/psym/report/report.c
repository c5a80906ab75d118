#include "psym/report/report.h"

#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "base/short_name.h"
#include "profile/query/own_code.h"
#include "psym/ui/terminal.h"

size_t bound(uint64_t setting, size_t standard)
{
	if (setting == NOT_SET)
		return standard;
	return setting ? setting : SIZE_MAX;
}

uint64_t own_weight(const struct totals *totals)
{
	return totals->self + totals->causes + totals->system + totals->waiting;
}

uint32_t *order_by_own_weight(const struct totals *totals, size_t count)
{
	AUTO_FREE struct totals *keys = xcalloc(count, sizeof *keys);
	for (size_t i = 0; i < count; i++)
		keys[i] = (struct totals){.self = own_weight(&totals[i]), .total = totals[i].total};
	return totals_order(keys, count, false);
}

void report_prepare(struct report *report)
{
	size_t count = report->profile->functions.count;
	report->totals = profile_function_totals(report->profile);
	report->is_own = profile_own_functions(report->profile);
	report->order = strcmp(report->settings->sort, "total")
				? order_by_own_weight(report->totals, count)
				: totals_order(report->totals, count, true);
}

void report_release(struct report *report)
{
	free(report->totals);
	free(report->is_own);
	free(report->order);
}

size_t side_limit(const struct report *report, size_t standard)
{
	return report->settings->limit ? standard : SIZE_MAX;
}

uint64_t event_total(const struct profile_event *event)
{
	return event->unit == LOG_UNIT_COUNT && event->exact_total > event->weight
		       ? event->exact_total
		       : event->weight;
}

uint64_t process_key(const struct profile_process *process)
{
	return hash_mix(hash_mix(hash_mix(1, process->run), process->header.pid_namespace),
			process->pid);
}

const char *function_place(const struct profile *profile, uint32_t index)
{
	const struct profile_function *function = &profile->functions.at[index];
	if (function->module != PROFILE_NONE)
		return profile->modules.at[function->module].name;
	return function->file ? basename(function->file) : "";
}

char *line_or_place(const struct profile *profile, uint32_t function,
		    const struct profile_frame *line)
{
	if (!line)
		return xstrdup(function_place(profile, function));
	const char *name = basename(line->file);
	/* A package is known by its folder. */
	if (!strcmp(name, "__init__.py") && name > line->file)
		for (name--; name > line->file && name[-1] != '/';)
			name--;
	return xformat("%s:%u", name, line->line);
}

void place_cell(struct table *table, const struct profile *profile, uint32_t function,
		const struct profile_frame *line)
{
	AUTO_FREE char *text = line_or_place(profile, function, line);
	table_cell(table, "%s", text);
}

const struct profile_frame *telling_line(const struct report *report, const struct hot_lines *lines,
					 uint32_t function, uint32_t callee)
{
	if (!report->is_own[function] &&
	    report->profile->functions.at[function].module != PROFILE_NONE)
		return NULL;
	return hot_line(lines, pair_key(function, callee));
}

void print_heading(const struct report *report, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *raw = xvformat(format, arguments);
	va_end(arguments);
	AUTO_FREE char *text = shortened_name(raw, MAX(line_columns(report->out), 8));
	fprintf(report->out, "\n%s%s%s\n", style(report->out, STYLE_BOLD), text,
		style(report->out, STYLE_PLAIN));
}

struct table report_table(const struct report *report)
{
	const struct report_settings *settings = report->settings;
	return (struct table){.out = report->out,
			      .keeps_names_whole = !settings->limit || !settings->depth};
}

void weight_cell(struct table *table, const struct profile *profile, uint64_t weight)
{
	if (weight)
		table_cell(table, "%s %5.1f%%", amount(profile->unit, weight).text,
			   percent(weight, profile->total_weight));
	else
		table_cell(table, "%s", "");
}

void print_omitted(const struct report *report, size_t count)
{
	if (count)
		fprintf(report->out, "  %sand %s more (--limit 0 shows all)%s\n",
			style(report->out, STYLE_DIM), amount(LOG_UNIT_COUNT, count).text,
			style(report->out, STYLE_PLAIN));
}

void add_stack_cells(struct table *table, const struct profile *profile, const char *lead,
		     const uint32_t *functions, size_t depth, size_t taken)
{
	enum { NARROWEST_NAME = 24 };
	size_t line = line_columns(table->out),
	       indent = taken + MAX(strlen(lead) + 1, strlen("    <- "));
	size_t room = MIN(MAX(line, indent + NARROWEST_NAME) - indent, PLAIN_NAME_COLUMNS);
	AUTO_FREE char *text = xstrdup(lead);
	for (size_t i = 0; i < depth; i++) {
		AUTO_FREE char *name = shortened_name(profile->functions.at[functions[i]].name,
						      table->keeps_names_whole ? SIZE_MAX : room);
		size_t width = taken + text_width(text) + strlen(" <- ") + text_width(name);
		bool wraps = i && width > line;
		if (wraps)
			table_cell(table, "%s", text);
		for (size_t k = 1; wraps && k < table->columns.count; k++)
			table_cell(table, "%s", "");
		AUTO_FREE char *start = text;
		text = xformat("%s%s%s", wraps ? "   " : start,
			       i       ? " <- "
			       : *lead ? " "
				       : "",
			       name);
	}
	table_cell(table, "%s", text);
}

void json_frames(struct json *json, const struct profile *profile, const uint32_t *functions,
		 size_t depth)
{
	json_begin_array(json, "frames");
	for (size_t i = 0; i < depth; i++)
		json_string(json, NULL, profile->functions.at[functions[i]].name);
	json_end_array(json);
}

void json_function_name(struct json *json, const struct profile *profile, uint32_t index)
{
	const struct profile_function *function = &profile->functions.at[index];
	json_string(json, "name", function->name);
	json_string(json, "module",
		    function->module == PROFILE_NONE ? "" : function_place(profile, index));
}
