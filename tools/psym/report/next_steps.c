/* Commands to copy and run. */
#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "profile/query/lookup.h"
#include "psym/report/report.h"
#include "psym/ui/terminal.h"

enum { SUGGESTED_COLUMNS = 48, LONGEST_SUGGESTED_NAME = 72 };

/* A command that is too wide goes on in a further row, in a way that the shell understands. */
static void append(const struct report *report, char **command, const char *word)
{
	AUTO_FREE char *start = *command;
	AUTO_FREE char *quoted = shell_quoted(word);
	AUTO_FREE char *shown = escaped_text(quoted);
	size_t width =
		text_width(strrchr(start, '\n') ?: start) + strlen("    \\") + text_width(shown);
	*command = xformat("%s %s%s", start, width > line_columns(report->out) ? "\\\n    " : "",
			   shown);
}

static char *command_line(const struct report *report, const char *start, const char *name,
			  const char *event)
{
	const struct profile_options *options = &report->arguments->options;
	char *command = xstrdup(start);
	if (name)
		append(report, &command, name);
	if (event) {
		append(report, &command, "-e");
		append(report, &command, event);
	}
	if (options->run || options->all_runs)
		append(report, &command, options->run ? "--run" : "--all-runs");
	if (options->run)
		append(report, &command, options->run);
	for (size_t i = 0; i < report->arguments->operand_count; i++)
		append(report, &command, report->arguments->operands[i]);
	return command;
}

/* What to type for the hottest function that can be typed, to be freed; NULL if there is none. */
static char *hottest_name(const struct report *report, bool needs_code)
{
	enum { MOST_TRIED = 20 };
	report = report->in_language ? report->in_language : report;
	const struct profile *profile = report->profile;
	for (size_t i = 0; i < profile->functions.count && i < MOST_TRIED; i++) {
		const struct profile_function *function = &profile->functions.at[report->order[i]];
		const struct totals *totals = &report->totals[report->order[i]];
		if (function->kind == FUNCTION_PSEUDO || !strcmp(function->name, "[unknown]") ||
		    (needs_code && ((function->module == PROFILE_NONE && !function->file) ||
				    totals->self <= own_weight(totals) / 2)))
			continue;
		AUTO_FREE char *name = function_query(profile, report->order[i], SUGGESTED_COLUMNS);
		AUTO_FREE char *shown = escaped_text(name);
		uint32_t found;
		struct error *error =
			needs_code ? profile_find_function(profile, name, &found) : NULL;
		bool is_usable = !error && strlen(name) <= LONGEST_SUGGESTED_NAME && *name != '-' &&
				 !strcmp(shown, name);
		error_free(error);
		if (is_usable)
			return xstrdup(name);
	}
	return NULL;
}

struct suggestion {
	char *command;
	const char *purpose;
};

typedef VECTOR(struct suggestion) suggestions;

static void suggest(suggestions *list, char *command, const char *purpose)
{
	*vector_add(list) = (struct suggestion){command, purpose};
}

/* A command cannot be cut, so the comments go if they do not fit. */
static void print_suggestions(const struct report *report, suggestions *list)
{
	size_t commands = 0, purposes = 0;
	for (size_t i = 0; i < list->count; i++) {
		commands = MAX(commands, text_width(list->at[i].command));
		purposes = MAX(purposes, strlen(list->at[i].purpose));
	}
	bool has_room = commands + purposes + strlen("    # ") <= line_columns(report->out);
	print_heading(report, "Next");
	for (size_t i = 0; i < list->count; i++) {
		AUTO_FREE char *command = list->at[i].command;
		fprintf(report->out, "  %s", command);
		if (has_room)
			fprintf(report->out, "%*s  %s# %s%s", (int)(commands - text_width(command)),
				"", style(report->out, STYLE_DIM), list->at[i].purpose,
				style(report->out, STYLE_PLAIN));
		putc('\n', report->out);
	}
	vector_free(list);
}

void print_next_steps(const struct report *report)
{
	const char *event = report->arguments->options.event;
	const struct quality *quality = &report->quality;
	suggestions list = {0};
	AUTO_FREE char *callee = hottest_name(report, false);
	AUTO_FREE char *annotated =
		profile_is_cpu_time(report->profile) ? hottest_name(report, true) : NULL;
	if (callee)
		suggest(&list, command_line(report, "psym report --callers --focus", callee, event),
			"who calls it");
	if (annotated)
		suggest(&list, command_line(report, "psym annotate", annotated, event),
			"its lines");
	if (percent(quality->sampled - quality->by_activity[LOG_IN_USER], quality->sampled) >= 10)
		suggest(&list, command_line(report, "psym report --syscalls", NULL, event),
			"system calls by stack");
	if (percent(contended_weight(report->profile), quality->sampled) >= 1)
		suggest(&list, command_line(report, "psym report --locks", NULL, NULL),
			"which locks, and who held them");
	if (!strcmp(report->profile->event, EVENT_ALLOC)) {
		suggest(&list, command_line(report, "psym report", NULL, EVENT_ALLOC_PEAK),
			"what held the memory at the peak");
		suggest(&list, command_line(report, "psym report", NULL, EVENT_ALLOC_LIVE),
			"what was never freed, in full");
	}
	suggest(&list, command_line(report, "psym export -o flame.html", NULL, event),
		"a flame graph");
	print_suggestions(report, &list);
}
