#include <string.h>

#include "base/escape.h"
#include "psym/attach/attach.h"
#include "psym/cli/options.h"
#include "psym/cli/setting_flags.h"
#include "psym/launch/child.h"
#include "psym/launch/preload.h"
#include "psym/launch/runtime_flags.h"
#include "psym/record/finished_run.h"
#include "psym/ui/terminal.h"

static bool leaves_runtimes_alone, is_quiet, wants_outside, wants_kernel;
static const char *const *pid_texts;

static const struct flag own_flags[] = {
	{"pid", 'p', FLAG_LIST, &pid_texts, "PID,...",
	 "record these running processes and their descendants"},
	{"outside", 0, FLAG_SWITCH, &wants_outside, NULL,
	 "preload nothing: record the command from outside"},
	{"kernel", 0, FLAG_SWITCH, &wants_kernel, NULL,
	 "add the kernel's frames; needs root, and records from outside"},
	{"no-jit-flags", 0, FLAG_SWITCH, &leaves_runtimes_alone, NULL,
	 "do not ask Node for the names of generated code"},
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

static struct outside_options outside_options(const struct settings *settings, const char *run_id)
{
	return (struct outside_options){.settings = settings,
					.run = strtoull(run_id, NULL, 16),
					.wants_kernel = wants_kernel};
}

/* For what can only be done from outside. */
static void insist_on_outside(const struct settings *settings)
{
	check_start(EXIT_CANNOT_START, attach_obstacle(settings));
	struct error *obstacle = wants_kernel ? kernel_obstacle() : NULL;
	wants_kernel &= !obstacle;
	warning(obstacle);
}

static void say_what_was_recorded(const struct finished_run *run, const char *folder,
				  const char *remedy)
{
	if (!run->process_count)
		warning(error_with_remedy(remedy, "nothing was recorded"));
	else if (!is_quiet)
		print_closing_line(run, folder);
}

static int record_processes(const struct settings *settings)
{
	pid_list pids = {0};
	check_start(EXIT_USAGE, parse_pids(pid_texts, &pids));
	insist_on_outside(settings);
	for (size_t i = 0; i < pids.count; i++)
		check_start(EXIT_CANNOT_START, process_obstacle(pids.at[i]));
	char run_id[RUN_ID_SIZE];
	check_start(EXIT_CANNOT_START, prepare_run(NULL, settings, run_id));
	struct outside_options options = outside_options(settings, run_id);
	check_start(EXIT_CANNOT_START, record_running(&pids, &options));
	AUTO_FREE char *remedy = xformat("psym doctor -p %d looks for the cause", pids.at[0]);
	vector_free(&pids);

	struct finished_run run = finish_run(settings->dir, run_id, false, NULL);
	say_what_was_recorded(&run, settings->dir, remedy);
	return run.process_count ? EXIT_SUCCESS : EXIT_CANNOT_START;
}

/* launch may be NULL. */
_Noreturn static void run_command(struct child *child, struct launch *launch, const char *folder,
				  const char *run_id, bool takes_jit_maps)
{
	struct child_end end = child_run(child);
	launch_end(launch, &end);
	struct finished_run run = finish_run(folder, run_id, takes_jit_maps, &end);
	say_what_was_recorded(&run, folder, "psym doctor CMD looks for the cause");
	child_imitate(&end);
}

_Noreturn static void record_from_outside(const struct settings *settings, char **command)
{
	insist_on_outside(settings);
	char run_id[RUN_ID_SIZE];
	check_start(EXIT_CANNOT_START, prepare_run(NULL, settings, run_id));
	struct outside_options options = outside_options(settings, run_id);
	struct child *child = child_fork(command);
	struct launch *launch;
	check_start(EXIT_CANNOT_START, launch_begin(&options, child_pid(child), &launch));
	run_command(child, launch, settings->dir, run_id, false);
}

/* What cannot load the recorder is recorded from outside, where that is possible. */
_Noreturn static void record_preloaded(const struct settings *settings,
				       const struct program *program, char **command)
{
	char *library;
	check_start(EXIT_CANNOT_START, find_recorder(&library));
	struct error *refusal = outside_obstacle(settings);
	struct error *obstacle = program_recording_obstacle(program, library, refusal);
	/* The recorder is what keeps Node's flags harmless. */
	bool adds_flags = !leaves_runtimes_alone && !obstacle;
	if (adds_flags)
		add_runtime_flags(program, command);
	warning(obstacle);

	char run_id[RUN_ID_SIZE];
	check_start(EXIT_CANNOT_START, prepare_run(library, settings, run_id));
	free(library);
	struct outside_options options = outside_options(settings, run_id);
	options.leaves_preloaded = true;
	options.is_below_preloaded = !program_needs_outside(program);
	struct child *child = child_fork(command);
	struct launch *launch = NULL;
	struct error *error = refusal ? NULL : launch_begin(&options, child_pid(child), &launch);
	if (options.is_below_preloaded)
		error_free(error);
	else
		warning(error);
	error_free(refusal);
	run_command(child, launch, settings->dir, run_id, adds_flags && settings->save_names);
}

static int run_record(const struct arguments *arguments)
{
	if (pid_texts && arguments->operand_count)
		usage_error(
			"-p takes no command: put commas between process ids, and give the time "
			"with --duration");
	if (!pid_texts && !arguments->operand_count)
		usage_error("name the command to record, as in: psym record -- ./app; or a running "
			    "process, with -p PID");
	struct settings settings;
	export_setting_flags();
	check_start(EXIT_USAGE, read_settings(&settings));
	if (pid_texts)
		return record_processes(&settings);
	struct program program;
	check_start(EXIT_NOT_FOUND, program_inspect(arguments->operands[0], &program));
	if (wants_outside || wants_kernel)
		record_from_outside(&settings, arguments->operands);
	record_preloaded(&settings, &program, arguments->operands);
}

const struct command record_command = {
	.name = "record",
	.operands = "[--] CMD [ARGUMENT...]",
	.summary = "record a command or a running process, with all that it starts",
	.details =
		"Most options set a variable of the recorder: --max-size is PSAMP_MAX_SIZE.\n"
		"Signals sent to psym are passed on, and psym ends as the command ended. If the\n"
		"command was not run, the status is 2 (a bad setting), 125 (recording is\n"
		"impossible), 126 (not executable) or 127 (not found).\n"
		"Node is asked to name its generated code.\n"
		"Static programs and running processes are recorded from outside, with perf\n"
		"events. With -p there is no CMD, and Ctrl-C or --duration ends the recording.\n",
	.examples = "psym record -- ./app --its-flags\n"
		    "psym record -p \"$(pidof redis-server)\" --duration 30s\n"
		    "psym record -o build.data -- make -j8\n"
		    "psym record -F 99 --max-size 64M --rotate -- ./server\n"
		    "psym record --delay 10s --duration 30s -- java -jar app.jar\n",
	.flags = flags,
	.traits = RUNS_PROGRAM,
	.run = run_record,
};
