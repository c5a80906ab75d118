/* psym pack: a recording and its names as one file. */
#include <string.h>
#include <unistd.h>

#include "profile/load/packing.h"
#include "profile/units.h"
#include "psym/cli/load.h"
#include "psym/cli/options.h"
#include "psym/ui/output.h"
#include "psym/ui/terminal.h"

static const char *output_path;

static int run_pack(const struct arguments *arguments)
{
	if (!output_path)
		usage_error("name the pack with -o FILE");
	bool is_piped = !strcmp(output_path, "-");
	if (is_piped && isatty(STDOUT_FILENO))
		usage_error("a pack is not text: redirect the output, or name a file with -o");
	struct recording recording;
	check(recording_open(recording_paths(arguments->operands), &arguments->options,
			     &recording));

	FILE *out = output_open(output_path);
	struct pack_summary summary;
	check(recording_pack(&recording, &arguments->options, out, &summary));
	output_close(out);
	print_notices(&recording.notices);
	if (!is_piped)
		note("wrote %s (%s): %zu %s, with lines for %zu of %zu files", output_path,
		     amount(LOG_UNIT_BYTES, summary.file_size).text, recording.logs.count,
		     recording.logs.count == 1 ? "log" : "logs", summary.modules_with_lines,
		     summary.modules);
	recording_close(&recording);
	return EXIT_SUCCESS;
}

const struct command pack_command = {
	.name = "pack",
	.operands = "[DIR...] -o FILE",
	.summary = "put a recording and its names into one file, to read anywhere",
	.details =
		"The pack holds the logs, the JIT maps, and the function, line and inlined frames\n"
		"of every recorded address. It holds no machine code and no sources. Every\n"
		"command takes it in place of DIR. Make it where the debug information is.\n",
	.examples = "psym pack -o slow-start.pack\n"
		    "psym pack /var/psamp --symfs ./image-root -o web.pack\n"
		    "psym report web.pack\n",
	.flags =
		(const struct flag[]){
			{"output", 'o', FLAG_STRING, &output_path, "FILE",
			 "the pack to write; - is standard output"},
			{0},
		},
	.traits = TAKES_RUNS | TAKES_SYMBOLS | WRITES_COMMAND,
	.run = run_pack,
};
