#include <string.h>

#include "annotate/builder.h"
#include "profile/query/lookup.h"
#include "psym/annotate/views.h"
#include "psym/cli/load.h"
#include "psym/cli/options.h"
#include "psym/ui/terminal.h"

/* A function that was inlined everywhere would take one run of objdump for each place. */
enum { USUAL_REGION_LIMIT = 3 };

static struct annotation_options options;
static bool json, full, lines_only;

static void check_arguments(const struct arguments *arguments)
{
	if (!arguments->operand_count)
		usage_error("name the function to annotate; psym report lists the hottest");
	for (const char *const *map = options.sources.maps; map && *map; map++)
		if (!strchr(*map, '='))
			usage_error("--source-map takes OLD=NEW, not '%s'", *map);
}

static struct error *check_has_code(const struct profile_function *function)
{
	if (function->kind != FUNCTION_PSEUDO)
		return NULL;
	AUTO_FREE char *remedy = xformat(
		"psym report --focus '%s' --callers shows where it comes from", function->name);
	return error_with_remedy(remedy, "%s is not a function and has no code", function->name);
}

static int run_annotate(const struct arguments *arguments)
{
	check_arguments(arguments);
	struct profile_options load_options = arguments->options;
	load_options.totals_only = true;
	/* A hidden callee's time would land on the instruction that calls it. */
	if (load_options.frames == FRAMES_FOLDED)
		load_options.frames = FRAMES_ALL;
	struct profile *profile = load_profile(arguments->operands + 1, &load_options);
	uint32_t function;
	check(profile_find_function(profile, arguments->operands[0], &function));
	check(check_has_code(&profile->functions.at[function]));

	struct annotate_view view = {full, full || json ? SIZE_MAX : USUAL_REGION_LIMIT};
	if (lines_only)
		view.region_limit = 0;
	options.symbols = load_options.search;
	options.sources.roots = load_options.search.symfs;
	options.disassembled_regions = view.region_limit;
	struct annotation *annotation = annotation_new(profile, function, &options);
	progress_end();
	(json ? annotate_print_json : annotate_print_text)(annotation, &view);

	/* Last, where a long listing does not push them off the screen. */
	fflush(stdout);
	for (size_t i = 0; i < annotation->warnings.count; i++)
		warning(annotation->warnings.at[i]);
	annotation->warnings.count = 0;
	annotation_free(annotation);
	profile_free(profile);
	return EXIT_SUCCESS;
}

static const struct flag flags[] = {
	{"source-map", 0, FLAG_LIST, &options.sources.maps, "OLD=NEW",
	 "sources that were built in the folder OLD are now in NEW"},
	{"lines", 0, FLAG_SWITCH, &lines_only, NULL, "only source lines, no instructions"},
	{"full", 0, FLAG_SWITCH, &full, NULL, "also the cold parts, and every inlined copy"},
	{"intel", 0, FLAG_SWITCH, &options.disassembler.intel_syntax, NULL,
	 "Intel syntax for x86-64"},
	{"objdump", 0, FLAG_STRING, &options.disassembler.program, "PROGRAM",
	 "the disassembler to run"},
	{"json", 0, FLAG_SWITCH, &json, NULL, "print everything as JSON"},
	{0},
};

const struct command annotate_command = {
	.name = "annotate",
	.operands = "FUNCTION [DIR...]",
	.summary = "show one function's time by source line and instruction",
	.details =
		"\"total\" includes what a line or instruction calls; \"self\" leaves out callees,\n"
		"inlined ones too. A sample usually lands just after the slow instruction.\n"
		"FUNCTION may omit namespaces and parameters; FUNCTION@FILE picks one of several.\n",
	.examples = "psym annotate parse_request\n"
		    "psym annotate --lines Tree::insert\n"
		    "psym annotate --source-map /build/app=$HOME/app hash@table.c\n",
	.flags = flags,
	.traits = READS_PROFILE,
	.run = run_annotate,
};
