#include "psym/cli/shared_flags.h"

#include <strings.h>
#include <sys/stat.h>

#include "abi/quantity.h"
#include "psym/ui/terminal.h"

static const char *from, *to;
static struct profile_options options = {.progress = progress, .search.progress = progress};

static const char *frames;

static const struct flag run_flags[] = {
	{"run", 0, FLAG_STRING, &options.run, "ID", "read this run instead of the latest"},
	{"all-runs", 0, FLAG_SWITCH, &options.all_runs, NULL, "merge every run in the folder"},
	{0},
};

static const struct flag filter_flags[] = {
	{"event", 'e', FLAG_STRING, &options.event, "EVENT",
	 "show this event instead of the first one recorded"},
	{"pid", 0, FLAG_LIST, &options.pids, "PID", "only this process"},
	{"comm", 0, FLAG_LIST, &options.comms, "NAME", "only processes of this name"},
	{"tid", 0, FLAG_LIST, &options.tids, "TID", "only this thread"},
	{"thread", 0, FLAG_LIST, &options.threads, "NAME", "only threads of this name"},
	{"label", 0, FLAG_LIST, &options.labels, "NAME", "only regions under this psamp_label()"},
	{"focus", 0, FLAG_LIST, &options.focus, "FUNCTION", "only stacks through this function"},
	{"ignore", 0, FLAG_LIST, &options.ignore, "FUNCTION", "no stacks through this function"},
	{"fold", 0, FLAG_LIST, &options.fold, "PATTERN",
	 "charge this function or library to its caller"},
	{"from", 0, FLAG_STRING, &from, "TIME",
	 "start this long into the recording (30s), or by the clock (10:28)"},
	{"to", 0, FLAG_STRING, &to, "TIME", "stop then"},
	{"last", 0, FLAG_DURATION, &options.last_ns, "TIME", "only this much before its end"},
	{"all-ticks", 0, FLAG_SWITCH, &options.all_ticks, NULL,
	 "show stacks for time in step with the tick, though their shares are wrong"},
	{0},
};

static const struct flag privacy_flags[] = {
	{"arguments", 0, FLAG_SWITCH, &options.with_arguments, NULL,
	 "put the program's arguments into the file, passwords and all"},
	{0},
};

static const struct flag frame_flags[] = {
	{"frames", 0, FLAG_STRING, &frames, "WHICH",
	 "language, native or all (default: all but the runtime's plumbing)"},
	{0},
};

static const struct flag symbol_flags[] = {
	{"symfs", 0, FLAG_LIST, &options.search.symfs, "DIR",
	 "look for the recorded files anywhere below DIR"},
	{"debug-dir", 0, FLAG_LIST, &options.search.debug_dirs, "DIR",
	 "look for debug files anywhere below DIR"},
	{"names-only", 0, FLAG_SWITCH, &options.search.names_only, NULL,
	 "skip debug information: no lines, no inlined frames"},
	{0},
};

const struct flag_group shared_flag_groups[] = {
	{"Runs", TAKES_FILTERS | TAKES_RUNS, run_flags},
	{"Filters (repeat one to allow more; names may be shell patterns)", TAKES_FILTERS,
	 filter_flags},
	{"Python, Java and JavaScript", TAKES_FILTERS, frame_flags},
	{"Names", TAKES_SYMBOLS, symbol_flags},
	{"Privacy", WRITES_COMMAND, privacy_flags},
	{0},
};

static struct error *check_folders(const char *flag, const char *const *paths)
{
	for (; is_listed(paths); paths++) {
		struct stat status;
		if (stat(*paths, &status) || !S_ISDIR(status.st_mode))
			return error_new("%s takes a folder, and '%s' is not one", flag, *paths);
	}
	return NULL;
}

static struct error *choose_frames(enum profile_frames *choice)
{
	static const char *const names[] = {
		[FRAMES_LANGUAGE] = "language", [FRAMES_NATIVE] = "native", [FRAMES_ALL] = "all"};
	for (*choice = FRAMES_LANGUAGE; *choice <= FRAMES_ALL; ++*choice)
		if (!strcasecmp(frames, names[*choice]))
			return NULL;
	return error_new("--frames takes language, native or all, not '%s'", frames);
}

static struct error *parse_time(const char *flag, const char *text, uint64_t *offset_ns,
				struct clock_time *clock)
{
	if (!text)
		return NULL;
	const char *fault = NULL;
	if (!looks_like_clock_time(text))
		fault = quantity_parse_whole(QUANTITY_TIME, text, offset_ns);
	else if (!clock_time_parse(text, clock))
		fault = "it is no date or time of day";
	return fault ? error_new(
			       "%s takes a time such as 500ms, 30s, 10:28 or 2026-03-01T10:28:30Z, not '%s': %s",
			       flag, text, fault)
		     : NULL;
}

static struct error *parse_window(struct profile_options *result)
{
	struct error *error = parse_time("--from", from, &result->from_ns, &result->from_clock);
	if (!error)
		error = parse_time("--to", to, &result->to_ns, &result->to_clock);
	if (!error && to && !result->to_clock.is_set && result->to_ns <= result->from_ns)
		error = error_new("--to must be later than %s",
				  result->from_ns ? "--from" : "the start");
	return error;
}

struct error *shared_options(struct profile_options *result)
{
	if (options.run && options.all_runs)
		return error_new("--run and --all-runs exclude each other");
	*result = options;
	struct error *error = parse_window(result);
	if (!error && frames)
		error = choose_frames(&result->frames);
	if (!error)
		error = check_folders("--symfs", options.search.symfs);
	return error ? error : check_folders("--debug-dir", options.search.debug_dirs);
}
