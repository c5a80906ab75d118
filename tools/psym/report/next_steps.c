/* Commands to copy and run. */
#include <string.h>

#include "base/escape.h"
#include "psym/report/report.h"
#include "psym/ui/terminal.h"

enum { LONGEST_SUGGESTED_NAME = 40 };

static void append(char **command, const char *word)
{
	AUTO_FREE char *start = *command;
	AUTO_FREE char *quoted = shell_quoted(word);
	*command = xformat("%s %s", start, quoted);
}

static char *command_line(const struct report *report, const char *start, const char *name,
			  const char *event)
{
	const struct profile_options *options = &report->arguments->options;
	char *command = xstrdup(start);
	if (name)
		append(&command, name);
	if (event) {
		append(&command, "-e");
		append(&command, event);
	}
	if (options->run || options->all_runs)
		append(&command, options->run ? "--run" : "--all-runs");
	if (options->run)
		append(&command, options->run);
	for (size_t i = 0; i < report->arguments->operand_count; i++)
		append(&command, report->arguments->operands[i]);
	return command;
}

/* The hottest function's name, if it can be typed. */
static const char *hottest_name(const struct report *report, bool needs_code)
{
	const struct profile *profile = report->profile;
	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.at[report->order[i]];
		if (function->kind == FUNCTION_PSEUDO || !strcmp(function->name, "[unknown]") ||
		    (needs_code && function->module == PROFILE_NONE))
			continue;
		AUTO_FREE char *shown = escaped_text(function->name);
		if (strlen(shown) > LONGEST_SUGGESTED_NAME || *shown == '-' ||
		    strcmp(shown, function->name) != 0)
			break;
		const struct totals *totals = &report->totals[report->order[i]];
		if (!needs_code || totals->self >= own_weight(totals) / 2)
			return function->name;
	}
	return "FUNCTION";
}

static void suggest(struct table *table, char *command, const char *purpose)
{
	table_cell(table, "%s", command);
	table_cell(table, "# %s", purpose);
	free(command);
}

void print_next_steps(const struct report *report)
{
	const char *event = report->arguments->options.event;
	const struct quality *quality = &report->quality;
	print_heading(report, "Next");
	struct table table = {.out = report->out, .keeps_names_whole = true};
	table_column(&table, "", COLUMN_NAME);
	table_column(&table, "", COLUMN_ASIDE);
	suggest(&table,
		command_line(report, "psym report --callers --focus", hottest_name(report, false),
			     event),
		"who calls it");
	if (profile_is_cpu_time(report->profile))
		suggest(&table,
			command_line(report, "psym annotate", hottest_name(report, true), event),
			"its lines");
	if (percent(quality->sampled - quality->by_activity[LOG_IN_USER], quality->sampled) >= 10)
		suggest(&table, command_line(report, "psym report --syscalls", NULL, event),
			"system calls by stack");
	if (!strcmp(report->profile->event, EVENT_ALLOC)) {
		suggest(&table, command_line(report, "psym report", NULL, EVENT_ALLOC_PEAK),
			"what held the memory at the peak");
		suggest(&table, command_line(report, "psym report", NULL, EVENT_ALLOC_LIVE),
			"what was never freed, in full");
	}
	suggest(&table, command_line(report, "psym export -o flame.html", NULL, event),
		"a flame graph");
	table_print(&table);
}
