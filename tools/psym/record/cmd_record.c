#include <string.h>

#include "base/escape.h"
#include "psym/cli/options.h"
#include "psym/cli/setting_flags.h"
#include "psym/launch/child.h"
#include "psym/launch/preload.h"
#include "psym/launch/runtime_flags.h"
#include "psym/record/finished_run.h"
#include "psym/ui/terminal.h"

static bool leaves_runtimes_alone, is_quiet;

static const struct flag own_flags[] = {
	{"no-jit-flags", 0, FLAG_SWITCH, &leaves_runtimes_alone, NULL,
	 "do not ask Node and Java for the names of generated code"},
	{"quiet", 'q', FLAG_SWITCH, &is_quiet, NULL, "print no closing line"},
	{0},
};

static struct flag flags[MAX_SETTINGS + COUNT_OF(own_flags)];

__attribute__((constructor)) static void make_flags(void)
{
	memcpy(flags + make_setting_flags(flags), own_flags, sizeof own_flags);
}

/* What must follow `psym report` in a shell for it to read this folder. */
static char *folder_argument(const char *folder)
{
	if (!strcmp(folder, DEFAULT_RECORDING))
		return xstrdup("");
	AUTO_FREE char *path = xformat("%s%s", *folder == '-' ? "./" : "", folder);
	AUTO_FREE char *word = shell_quoted(path);
	return xformat(" %s", word);
}

static void print_closing_line(const struct finished_run *run, const char *folder)
{
	AUTO_FREE char *argument = folder_argument(folder);
	const char *noun = run->process_count == 1 ? "process" : "processes";
	if (run->running_count)
		note("still recording %zu of %zu %s in the background; next: psym top%s",
		     run->running_count, run->process_count, noun, argument);
	else
		note("recorded %zu %s; next: psym report%s", run->process_count, noun, argument);
}

static void check_start(int status, struct error *error)
{
	if (error)
		fail_with(status, error);
}

static int run_record(const struct arguments *arguments)
{
	if (!arguments->operand_count)
		usage_error("name the command to record, as in: psym record -- ./app");
	struct settings settings;
	export_setting_flags();
	check_start(EXIT_USAGE, read_settings(&settings));

	struct program program;
	AUTO_FREE char *library = NULL;
	check_start(EXIT_NOT_FOUND, program_inspect(arguments->operands[0], &program));
	check_start(EXIT_CANNOT_START, find_recorder(&library));
	struct error *obstacle = program_obstacle(&program, library);
	/* The recorder is what keeps Node's flags harmless. */
	bool adds_flags = !leaves_runtimes_alone && !obstacle;
	warning(obstacle);
	char **command =
		adds_flags ? add_runtime_flags(&program, arguments->operands) : arguments->operands;

	char run_id[RUN_ID_SIZE];
	check_start(EXIT_CANNOT_START, prepare_run(library, &settings, run_id));
	struct child_end end = child_run(command);

	struct finished_run run =
		finish_run(settings.dir, run_id, adds_flags && settings.save_names);
	if (!run.process_count)
		warning(error_with_remedy("psym doctor CMD looks for the cause",
					  "nothing was recorded"));
	else if (!is_quiet)
		print_closing_line(&run, settings.dir);
	child_imitate(&end);
}

const struct command record_command = {
	.name = "record",
	.operands = "[--] CMD [ARGUMENT...]",
	.summary = "run a command and record it, with all that it starts",
	.details =
		"Most options set a variable of the recorder: --max-size is PSAMP_MAX_SIZE.\n"
		"Signals sent to psym are passed on, and psym ends as the command ended. If the\n"
		"command was not run, the status is 2 (a bad setting), 125 (recording is\n"
		"impossible), 126 (not executable) or 127 (not found).\n"
		"Node and Java are asked to name their generated code.\n",
	.examples = "psym record -- ./app --its-flags\n"
		    "psym record -o build.data -- make -j8\n"
		    "psym record -F 99 --max-size 64M --rotate -- ./server\n"
		    "psym record --delay 10s --duration 30s -- java -jar app.jar\n",
	.flags = flags,
	.traits = RUNS_PROGRAM,
	.run = run_record,
};
