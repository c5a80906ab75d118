#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/access.h"
#include "base/clock.h"
#include "psym/cli/load.h"
#include "psym/cli/options.h"
#include "psym/push/delivery.h"
#include "psym/push/round.h"
#include "psym/ui/terminal.h"

#define NOT_GIVEN UINT64_MAX

static const char *to, *store, *service;
static const char *const *tags;
static struct push_options options = {
	.interval_ns = 15 * SECOND_NS,
	.timeout_ns = 20 * SECOND_NS,
	.max_age_ns = NOT_GIVEN,
};

static void read_options(const struct arguments *arguments)
{
	if (arguments->operand_count > 1)
		usage_error("psym push takes one folder; run one for each");
	options.recording = *recording_paths(arguments->operands);
	options_set_destination(&options, to, store);
	options_set_service(&options, service);
	for (const char *const *tag = tags; is_listed(tag); tag++)
		options_add_tag(&options, *tag);
	if (options.interval_ns < SECOND_NS || options.interval_ns > 600 * SECOND_NS)
		usage_error("--interval takes 1s to 10m");
	if (options.timeout_ns < SECOND_NS / 10 || options.timeout_ns > 3600 * SECOND_NS)
		usage_error("--timeout takes 100ms to 1h");
	if (options.event && !strcmp(options.event, EVENT_ALLOC_LIVE))
		usage_error(EVENT_ALLOC_LIVE " needs a whole recording; push " EVENT_ALLOC);
	if (options.max_age_ns == NOT_GIVEN)
		options.max_age_ns = store_limits(options.store)->age_ns;
	if (!options.ca_file)
		options.ca_file = getenv("SSL_CERT_FILE");
	options.load = arguments->options;
	options.load.all_runs = true;
	options.load.progress = NULL;
	options.load.names = name_cache_new();
}

/* The folder is left for the service to make: it may run as another user. */
static void await_recording(void)
{
	if (options.follow && !path_exists(options.recording))
		note("waiting for %s to appear", options.recording);
	while (options.follow && !is_asked_to_finish() && !path_exists(options.recording))
		pause_for(SECOND_NS / 2);
	struct stat status;
	if (stat(options.recording, &status))
		fail(error_from_errno("name the folder that PSAMP_DIR was set to", "cannot open %s",
				      options.recording));
	if (!S_ISDIR(status.st_mode) && !options.state_folder)
		fail(error_with_remedy("--state names a folder in which to note what has been sent",
				       "%s is not a folder", options.recording));
}

/* A little past the window's end, so that its last samples and their names have been written. */
static void await_next_round(struct grid grid)
{
	uint64_t delay_ns = MIN(2 * SECOND_NS, grid.interval_ns / 4);
	uint64_t now_ns = clock_ns(CLOCK_REALTIME);
	pause_for(grid_start_ns(grid, grid_window(grid, now_ns - delay_ns) + 1) + delay_ns -
		  now_ns);
}

static int run_push(const struct arguments *arguments)
{
	read_options(arguments);
	signal(SIGPIPE, SIG_IGN);
	if (options.follow)
		catch_finish_signals();
	check(store_start(&options));
	await_recording();
	static struct pusher pusher = {.options = &options};
	check(state_open(&pusher.state, &options));
	/* The phase keeps apart the profiles of two recordings that have the same labels. */
	pusher.grid = (struct grid){options.interval_ns, pusher.state.id % SECOND_NS};
	pusher.most_bytes = store_limits(options.store)->bytes;

	struct error *load_error;
	while (options.follow && !is_asked_to_finish()) {
		check(push_round(&pusher, false, &load_error));
		warn_once(&pusher, load_error);
		if (!is_asked_to_finish())
			await_next_round(pusher.grid);
	}
	check(push_round(&pusher, true, &load_error));
	check(load_error);
	if (!pusher.has_sent && !pusher.has_dropped)
		note("%s has nothing new", options.recording);
	return pusher.has_dropped && !options.follow ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct flag flags[] = {
	{"to", 0, FLAG_STRING, &to, "URL", "the store's address, or a folder for pprof files"},
	{"service", 0, FLAG_STRING, &service, "NAME", "the name under which the store lists it"},
	{"store", 0, FLAG_STRING, &store, "KIND", "pyroscope (the default) or parca"},
	{"tag", 0, FLAG_LIST, &tags, "KEY=VALUE", "a label for every profile; may be repeated"},
	{"follow", 'f', FLAG_SWITCH, &options.follow, NULL, "go on until SIGTERM or Ctrl-C"},
	{"event", 'e', FLAG_STRING, &options.event, "EVENT", "only this event instead of all"},
	{"interval", 0, FLAG_DURATION, &options.interval_ns, "TIME",
	 "the length of a window (15s)"},
	{"timeout", 0, FLAG_DURATION, &options.timeout_ns, "TIME", "for each request (20s)"},
	{"max-age", 0, FLAG_DURATION, &options.max_age_ns, "TIME",
	 "leave out what is older (1h for Pyroscope; 0 for no limit)"},
	{"state", 0, FLAG_STRING, &options.state_folder, "DIR",
	 "where to note what has been sent (DIR/.push)"},
	{"ca-file", 0, FLAG_STRING, &options.ca_file, "FILE",
	 "the certificates to trust instead of the system's"},
	{0},
};

const struct command push_command = {
	.name = "push",
	.operands = "--to URL --service NAME [DIR]",
	.summary = "send what is new to Pyroscope, Parca or a folder",
	.details =
		"It only reads the logs, and remembers what it has sent. Credentials come from\n"
		"PSYM_PUSH_TOKEN, or PSYM_PUSH_USER and PSYM_PUSH_PASSWORD, and a tenant from\n"
		"PSYM_PUSH_TENANT. With _FILE appended, each names a file that holds the value.\n",
	.examples = "psym push --to http://pyroscope:4040 --service shop --tag region=eu --follow\n"
		    "psym push --to http://parca:7070 --store parca --service shop /var/log/psamp\n"
		    "psym push --to profiles/ --service shop\n",
	.flags = flags,
	.traits = TAKES_SYMBOLS,
	.run = run_push,
};
