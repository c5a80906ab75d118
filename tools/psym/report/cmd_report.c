#include <string.h>
#include <unistd.h>

#include "base/access.h"
#include "psym/cli/load.h"
#include "psym/cli/options.h"
#include "psym/report/report.h"
#include "psym/ui/output.h"
#include "psym/ui/terminal.h"

static struct report_settings settings = {
	.sort = "self", .limit = NOT_SET, .depth = NOT_SET, .min_percent = 1};

static const struct flag flags[] = {
	{"json", 0, FLAG_SWITCH, &settings.json, NULL, "write JSON, with every function"},
	{"callers", 0, FLAG_SWITCH, &settings.callers, NULL,
	 "who calls the function named, or the hottest ones"},
	{"callees", 0, FLAG_SWITCH, &settings.callees, NULL, "what they call"},
	{"syscalls", 0, FLAG_SWITCH, &settings.syscalls, NULL,
	 "time by system call and calling stack"},
	{"locks", 0, FLAG_SWITCH, &settings.locks, NULL,
	 "waits by lock, and what its holder did (needs wall)"},
	{"idle", 0, FLAG_SWITCH, &settings.idle, NULL,
	 "count the waits of idle threads in the overview of wall"},
	{"sort", 0, FLAG_STRING, &settings.sort, "KEY",
	 "order functions by self (default) or total"},
	{"limit", 'n', FLAG_UINT, &settings.limit, "N",
	 "list N functions; 0 lists all, in all tables"},
	{"depth", 0, FLAG_UINT, &settings.depth, "N", "show N levels of calls; 0 shows all"},
	{"min-percent", 0, FLAG_DOUBLE, &settings.min_percent, "P",
	 "hide calls below P% of their function (default 1)"},
	{"output", 'o', FLAG_STRING, &settings.output, "FILE", "write to FILE"},
	{0},
};

/* In `psym report --callers malloc`, the operand that names no file is the function. */
static void take_function_operand(struct arguments *arguments)
{
	static const char *focus[2];
	if (!(settings.callers || settings.callees) || is_listed(arguments->options.focus))
		return;
	char **operand = arguments->operands, **end = operand + arguments->operand_count;
	while (operand < end && path_exists(*operand))
		operand++;
	if (operand == end)
		return;
	focus[0] = *operand;
	arguments->options.focus = focus;
	memmove(operand, operand + 1, (size_t)(end - operand) * sizeof *operand);
	arguments->operand_count--;
}

/* To be freed; NULL if no event is measured in time. */
static char *first_timed_event(const struct profile *profile)
{
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.at[i];
		if (event->unit == LOG_UNIT_NS && event->status != LOG_EVENT_UNAVAILABLE)
			return xstrdup(event->name);
	}
	return NULL;
}

static struct profile *load(const struct arguments *arguments)
{
	struct profile_options options = arguments->options;
	struct profile *profile = load_profile_quietly(arguments->operands, &options);
	if (!settings.syscalls || profile->unit == LOG_UNIT_NS)
		return profile;
	AUTO_FREE char *event = options.event ? NULL : first_timed_event(profile);
	if (!event)
		fail(error_with_remedy("use -e cpu or -e wall, when recording and here",
				       "--syscalls shows time, and %s is not time",
				       profile->event));
	profile_free(profile);
	options.event = event;
	return load_profile_quietly(arguments->operands, &options);
}

/* Of all threads and functions: the holder is seldom among the waiters that were asked for. */
static struct profile *load_holders(const struct arguments *arguments)
{
	struct profile_options options = arguments->options;
	options.locks = LOCKS_HELD;
	options.tids = options.threads = options.labels = options.focus = options.ignore = NULL;
	return load_profile_quietly(arguments->operands, &options);
}

static void choose_locks(struct profile_options *options)
{
	bool is_overview =
		!(settings.json || settings.callers || settings.callees || settings.syscalls);
	options->locks = settings.locks ? LOCKS_NAMED : is_overview ? LOCKS_AWAITED : LOCKS_IGNORED;
	if (settings.locks && options->event && strcmp(options->event, EVENT_WALL) != 0)
		usage_error("--locks reads the event wall, not %s", options->event);
	if (settings.locks)
		options->event = EVENT_WALL;
}

/* NULL if the recording can no longer be read. */
static struct profile *load_live(const struct arguments *arguments)
{
	struct profile_options options = arguments->options;
	options.event = EVENT_ALLOC_LIVE;
	struct profile *live;
	error_free(profile_load(recording_paths(arguments->operands), &options, &live));
	progress_end();
	return live;
}

/* As with a probe: the question is then who called it. */
static bool all_in_one_function(const struct report *report)
{
	const struct profile *profile = report->profile;
	return profile->unit != LOG_UNIT_NS && !is_listed(report->arguments->options.focus) &&
	       report->totals[report->order[0]].self_count == profile->sample_count;
}

static void print_tables(const struct report *report)
{
	if (all_in_one_function(report)) {
		print_calls(report, true);
	} else if (report->in_language) {
		print_language_tables(report);
	} else {
		print_functions(report, NULL);
		print_syscalls(report, false);
		print_modules(report);
		print_hottest_path(report);
	}
	print_live(report);
	print_values(report);
}

static void print_overview(const struct report *whole)
{
	struct report *busy = busy_report_new(whole), leading = busy ? *busy : *whole;
	leading.in_language = language_report_new(&leading);
	if (whole->profile->total_weight) {
		print_tables(&leading);
		if (busy)
			print_idle_waits(busy);
		print_groups(whole, leading.idle_by_thread);
	}
	print_events(whole);
	print_details(whole);
	if (whole->profile->sample_count)
		print_next_steps(&leading);
	language_report_free(leading.in_language);
	busy_report_free(busy);
}

static void print_text(const struct report *report)
{
	print_summary(report);
	print_leading_notice(report);
	if (settings.callers)
		print_calls(report, true);
	if (settings.callees)
		print_calls(report, false);
	if (settings.syscalls)
		print_syscalls(report, true);
	if (settings.locks)
		print_locks(report);
	if (settings.callers || settings.callees || settings.syscalls || settings.locks)
		print_details(report);
	else
		print_overview(report);
}

static int run_report(const struct arguments *given)
{
	if (strcmp(settings.sort, "self") != 0 && strcmp(settings.sort, "total") != 0)
		usage_error("--sort takes self or total, not '%s'", settings.sort);
	struct arguments arguments = *given;
	arguments.options.totals_only = true;
	arguments.options.with_arguments |= !settings.output || !strcmp(settings.output, "-");
	take_function_operand(&arguments);
	choose_locks(&arguments.options);
	struct profile *profile = load(&arguments);
	struct profile *holders = settings.locks ? load_holders(&arguments) : NULL;
	struct profile *live = strcmp(profile->event, EVENT_ALLOC) ? NULL : load_live(&arguments);
	struct report report = {
		.out = output_open(settings.output),
		.settings = &settings,
		.arguments = &arguments,
		.profile = profile,
		.live = live,
		.holders = holders,
		.quality = profile_assess(profile),
	};
	report_prepare(&report);
	if (settings.json)
		print_json(&report);
	else
		print_text(&report);
	output_close(report.out);
	report_release(&report);
	profile_free(live);
	profile_free(holders);
	profile_free(profile);
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.operands = "[DIR...]",
	.summary = "show where the time went",
	.details =
		"DIR is a recording's folder (default " DEFAULT_RECORDING "), a log or a pack. "
		"Several are merged.\n"
		"A function's self time is spent in its own code, its system time in the kernel\n"
		"on its behalf, and its total also in all that it calls.\n",
	.examples = "psym report\n"
		    "psym report --callers malloc\n"
		    "psym report --comm nginx --from 10s --to 20s\n"
		    "psym report --syscalls\n"
		    "psym report --locks\n"
		    "psym report --json replica-1 replica-2 | jq '.functions[:5]'\n",
	.flags = flags,
	.traits = READS_PROFILE | WRITES_COMMAND,
	.run = run_report,
};
