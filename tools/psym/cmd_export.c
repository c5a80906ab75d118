#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/near.h"
#include "export/callgrind.h"
#include "export/firefox.h"
#include "export/flame/flamegraph.h"
#include "export/folded.h"
#include "export/gzip.h"
#include "export/perf_script.h"
#include "export/pprof.h"
#include "export/speedscope.h"
#include "profile/quality/quality.h"
#include "profile/units.h"
#include "psym/cli/load.h"
#include "psym/cli/options.h"
#include "psym/ui/output.h"
#include "psym/ui/terminal.h"

#define FORMAT_NAMES "flamegraph, folded, pprof, speedscope, firefox, perf-script or callgrind"

struct format {
	const char *name;
	const char *patterns[4]; /* of file names, without .gz; the first format to match wins */
	void (*write)(FILE *out, const struct profile *profile);
	const char *viewer;
	bool totals_only; /* it does not read profile.samples */
	bool compressed;  /* its writer applies gzip itself */
};

static struct flame_origin origin;
static char *const *recordings;
static struct profile_options options; /* as the format needs them */

/* NULL if it cannot be shown, as when --focus names a function that it lacks. */
static struct profile *load_further_event(const char *event)
{
	struct profile_options for_event = options;
	for_event.event = event;
	struct profile *profile;
	struct error *error = profile_load(recording_paths(recordings), &for_event, &profile);
	progress_end();
	if (!error) {
		profile_assess(profile);
		return profile;
	}
	note("the page lacks %s: %s", event, error->message);
	error_free(error);
	return NULL;
}

static void write_page(FILE *out, const struct profile *first)
{
	AUTO_FREE const struct profile **profiles =
		xcalloc(first->events.count + 1, sizeof *profiles);
	size_t count = 0;
	profiles[count++] = first;
	for (size_t i = 0; i < first->events.count; i++) {
		const struct profile_event *event = &first->events.at[i];
		if (event->status != LOG_EVENT_UNAVAILABLE &&
		    strcmp(event->name, first->event) != 0 &&
		    (profiles[count] = load_further_event(event->name)))
			count++;
	}
	flamegraph_write_html(out, profiles, count, &origin);
	while (--count)
		profile_free((struct profile *)profiles[count]);
}

static void write_picture(FILE *out, const struct profile *profile)
{
	flamegraph_write_svg(out, profile, &origin);
}

static const struct format formats[] = {
	{"flamegraph", {"*.html", "*.htm"}, write_page, .viewer = "a browser"},
	{"flamegraph", {"*.svg"}, write_picture, "a browser", .totals_only = true},
	{"folded", {"*.folded", "*.collapsed"}, folded_write, "flamegraph.pl", .totals_only = true},
	{"pprof", {"*.pb", "*.pprof", "*.prof"}, pprof_write, "go tool pprof", .compressed = true},
	{"speedscope",
	 {"*speedscope*.json", "*.speedscope"},
	 speedscope_write,
	 .viewer = "https://www.speedscope.app"},
	{"firefox",
	 {"*.json", "*.firefox"},
	 firefox_write,
	 .viewer = "https://profiler.firefox.com"},
	{"perf-script",
	 {"*.perf", "*.perf.txt", "*.perf-script"},
	 perf_script_write,
	 .viewer = "any reader of perf script's output"},
	{"callgrind",
	 {"callgrind.out*", "*.callgrind", "*.callgrind.out"},
	 callgrind_write,
	 "kcachegrind or callgrind_annotate",
	 .totals_only = true},
};

static const char *format_name, *output_path;

static bool fits(const char *path, const char *pattern)
{
	return path && pattern && !fnmatch(pattern, basename(path), FNM_CASEFOLD);
}

static bool suits_path(const struct format *format, const char *path)
{
	AUTO_FREE char *plain = xstrndup(path, strlen(path) - (fits(path, "*.gz") ? 3 : 0));
	for (size_t i = 0; i < COUNT_OF(format->patterns); i++)
		if (fits(plain, format->patterns[i]))
			return true;
	return false;
}

static const struct format *format_of_path(void)
{
	for (size_t i = 0; output_path && i < COUNT_OF(formats); i++)
		if (suits_path(&formats[i], output_path))
			return &formats[i];
	const char *remedy = "give -o a name such as flame.html or cpu.pb.gz, "
			     "or pass --format " FORMAT_NAMES;
	if (!output_path)
		fail_with(EXIT_USAGE, error_with_remedy(remedy, "no format was chosen"));
	fail_with(EXIT_USAGE,
		  error_with_remedy(remedy, "the name '%s' implies no format", output_path));
}

/* Formats may share a name; the file's name then chooses, or else the first applies. */
static const struct format *format_of_name(void)
{
	const struct format *found = NULL;
	struct near_matches near = {.word = format_name};
	for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
		if (strcmp(format->name, format_name))
			near_offer(&near, format->name);
		else if (!found || (output_path && suits_path(format, output_path)))
			found = format;
	if (found)
		return found;
	AUTO_FREE char *remedy = near_remedy(&near, "choose " FORMAT_NAMES);
	fail_with(EXIT_USAGE, error_with_remedy(remedy, "unknown format '%s'", format_name));
}

static void write_compressed(FILE *out, const struct format *format, const struct profile *profile)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *memory = open_memstream(&text, &size);
	if (!memory)
		out_of_memory();
	format->write(memory, profile);
	if (ferror(memory) || fclose(memory))
		out_of_memory();
	gzip_write(out, text, size);
}

static int run_export(const struct arguments *arguments)
{
	const struct format *format = format_name ? format_of_name() : format_of_path();
	bool to_file = output_path && strcmp(output_path, "-");
	if (format->compressed && !to_file && isatty(STDOUT_FILENO))
		usage_error("%s is binary: name a file with -o, or use a pipe", format->name);

	recordings = arguments->operands;
	options = arguments->options;
	origin.options = &arguments->options;
	options.totals_only = format->totals_only;
	if (format->write == write_page)
		flamegraph_html_options(&options);
	struct profile *profile = load_profile(arguments->operands, &options);
	if (format->write == write_page)
		profile_assess(profile); /* the page shows its warnings */
	FILE *out = output_open(output_path);
	if (fits(output_path, "*.gz") && !format->compressed)
		write_compressed(out, format, profile);
	else
		format->write(out, profile);
	output_close(out);
	bool is_as_asked = options.event == arguments->options.event;
	if (to_file && isatty(STDERR_FILENO) && is_as_asked)
		note("wrote %s (%s: %s); open it with %s", output_path, profile->event,
		     amount(profile->unit, profile->total_weight).text, format->viewer);
	else if (to_file && isatty(STDERR_FILENO))
		note("wrote %s; open it with %s", output_path, format->viewer);
	profile_free(profile);
	return EXIT_SUCCESS;
}

static const struct flag flags[] = {
	{"format", 'f', FLAG_STRING, &format_name, "FORMAT", "needless if -o implies it"},
	{"output", 'o', FLAG_STRING, &output_path, "FILE",
	 "instead of standard output; a name ending in .gz is compressed"},
	{0},
};

const struct command export_command = {
	.name = "export",
	.operands = "[DIR...]",
	.summary = "write a flame graph, or a file for another viewer",
	.details = "Format       Implied by                    Opens in\n"
		   "flamegraph   *.html, *.svg                 a browser, offline\n"
		   "folded       *.folded                      flamegraph.pl, speedscope\n"
		   "pprof        *.pb.gz, *.pprof              go tool pprof\n"
		   "speedscope   *.speedscope.json             www.speedscope.app\n"
		   "firefox      any other *.json              profiler.firefox.com\n"
		   "perf-script  *.perf                        gprof2dot, stackcollapse-perf.pl\n"
		   "callgrind    callgrind.out*, *.callgrind   kcachegrind, callgrind_annotate\n",
	.examples = "psym export -o flame.html\n"
		    "psym export -o cpu.pb.gz replica1/ replica2/\n"
		    "psym export --format folded --thread 'worker*' | grep malloc\n",
	.flags = flags,
	.traits = READS_PROFILE | WRITES_COMMAND,
	.run = run_export,
};
