#include <sys/param.h>
#include <time.h>

#include "base/clock.h"
#include "base/escape.h"
#include "psym/cli/load.h"
#include "psym/cli/options.h"
#include "psym/top/table.h"
#include "psym/ui/screen.h"
#include "psym/ui/terminal.h"

#define USUAL_WINDOW_NS (5 * SECOND_NS)

/* However long the logs grow, watching takes no more than a tenth of a CPU. */
enum { REST_PER_WORK = 9 };

struct top {
	const char *const *paths;
	struct profile_options options;
	struct profile *profile;
	struct error *error; /* instead of the profile */
	uint64_t loads, due_ns;
	bool paused;
};

static struct top_view view = {.limit = 20};
static uint64_t interval_ns = SECOND_NS, count;

static void unload(struct top *top)
{
	if (top->profile)
		profile_free(top->profile);
	error_free(top->error);
	top->profile = NULL;
}

static void load(struct top *top)
{
	uint64_t cpu_before = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	unload(top);
	top->error = profile_load(top->paths, &top->options, &top->profile);
	if (top->error)
		top->profile = NULL;
	/* The first load also reads the symbols, and says nothing about the next. */
	uint64_t work_ns = top->loads++ ? clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_before : 0;
	top->due_ns = clock_ns(CLOCK_MONOTONIC) + MAX(interval_ns, REST_PER_WORK * work_ns);
}

static uint64_t time_left_ns(const struct top *top)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	return MAX(top->due_ns, now_ns) - now_ns;
}

static void print_tables(struct top *top)
{
	for (;;) {
		load(top);
		check(top->error);
		top_print(stdout, top->profile, &view);
		if (top->loads >= count || fflush(stdout))
			return;
		uint64_t left_ns = time_left_ns(top);
		nanosleep(&(struct timespec){left_ns / SECOND_NS, left_ns % SECOND_NS}, NULL);
		putchar('\n');
	}
}

static void draw(const struct top *top)
{
	struct screen_size size = screen_size();
	view.columns = size.columns;
	view.limit = MAX(size.rows, TOP_HEADING_LINES + 2) - TOP_HEADING_LINES - 1;
	AUTO_FREE char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	if (!out)
		out_of_memory();
	fprintf(out, "%sq quit  f functions  m modules  t threads  s sort  w window  space %s%s\n",
		style(stdout, STYLE_CYAN), top->paused ? "resume" : "pause",
		style(stdout, STYLE_PLAIN));
	if (top->error) {
		fputs("Waiting for samples.\n\n", out);
		put_text(out, top->error->message);
		putc('\n', out);
		put_text(out, top->error->remedy ? top->error->remedy : "");
	} else {
		top_print(out, top->profile, &view);
	}
	if (fclose(out))
		out_of_memory();
	screen_show(text);
}

static void handle_key(struct top *top, int key, uint64_t window_ns)
{
	if (key == 'f' || key == 'm' || key == 't')
		view.rows = key == 'f' ? TOP_FUNCTIONS : key == 'm' ? TOP_MODULES : TOP_THREADS;
	view.by_total ^= key == 's';
	top->paused ^= key == ' ';
	if (key == 'w')
		top->options.last_ns = top->options.last_ns ? 0 : window_ns;
	if (key == 'w' || (!top->paused && !time_left_ns(top)))
		load(top);
}

static void watch(struct top *top)
{
	uint64_t window_ns = top->options.last_ns ? top->options.last_ns : USUAL_WINDOW_NS;
	load(top);
	top->options.progress = NULL;
	progress_end();
	screen_open();
	for (;;) {
		draw(top);
		int key = screen_wait(top->paused ? SECOND_NS : time_left_ns(top));
		if (key == 'q')
			return;
		handle_key(top, key, window_ns);
	}
}

static int run_top(const struct arguments *arguments)
{
	struct top top = {
		.paths = recording_paths(arguments->operands),
		.options = arguments->options,
	};
	top.options.totals_only = top.options.with_arguments = true;
	top.options.names = name_cache_new();
	if (!asks_for_window(&top.options))
		top.options.last_ns = USUAL_WINDOW_NS;
	if (screen_available() && !count) {
		watch(&top);
	} else {
		top.options.progress = NULL;
		view.columns = terminal_columns();
		print_tables(&top);
	}
	unload(&top);
	name_cache_free(top.options.names);
	return EXIT_SUCCESS;
}

static const struct flag flags[] = {
	{"interval", 0, FLAG_DURATION, &interval_ns, "TIME", "between refreshes (1s)"},
	{"count", 0, FLAG_UINT, &count, "N", "print N plain tables and exit"},
	{"limit", 'n', FLAG_UINT, &view.limit, "N", "rows in a plain table (20; 0 for all)"},
	{"total", 0, FLAG_SWITCH, &view.by_total, NULL, "sort by total instead of self"},
	{0},
};

const struct command top_command = {
	.name = "top",
	.operands = "[DIR...]",
	.summary = "watch a running recording live",
	.details =
		"Shows the last 5 seconds, or the time given with --last. It only reads the logs and\n"
		"never touches the program. Without a terminal it prints one table and exits.\n",
	.examples = "psym record -- ./server &  psym top\n"
		    "psym top --last 1m --thread 'worker*' /var/log/psamp\n"
		    "psym top --count 60 --interval 10s >top.log\n",
	.flags = flags,
	.traits = READS_PROFILE,
	.run = run_top,
};
