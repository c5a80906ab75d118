#include "base/escape.h"
#include "base/json.h"
#include "psym/attach/attach.h"
#include "psym/cli/options.h"
#include "psym/cli/setting_flags.h"
#include "psym/doctor/doctor.h"
#include "psym/launch/preload.h"
#include "psym/launch/program.h"
#include "psym/ui/terminal.h"

static bool wants_json;
static const char *const *pid_texts;

static const struct {
	const char *name;
	enum style colour;
	const char *conclusion;
} verdicts[] = {
	[VERDICT_OK] = {"ok", STYLE_GREEN, "Everything works here."},
	[VERDICT_LIMITED] = {"limited", STYLE_YELLOW, "Recording works here, within those limits."},
	[VERDICT_FAILED] = {"failed", STYLE_RED, "Recording does not work until that is mended."},
};

/* Adds the error as a failure, or else the good news. */
static void add_outcome(findings *list, const char *topic, struct error *error, const char *news)
{
	add_finding(list, topic, error ? VERDICT_FAILED : VERDICT_OK,
		    error ?: error_new("%s", news));
}

static struct settings examine_settings(findings *list)
{
	struct settings settings;
	add_outcome(list, "settings", read_settings(&settings), "no mistake in PSAMP_* variables");
	AUTO_FREE char *news = xformat("%s can be written", settings.dir);
	add_outcome(list, "folder", check_recording_folder(settings.dir), news);
	return settings;
}

static void examine_program(findings *list, const struct settings *settings, const char *command,
			    const char *library)
{
	struct program program;
	struct error *error = program_inspect(command, &program);
	if (!error) {
		struct error *refusal = outside_obstacle(settings);
		error = program_recording_obstacle(&program, library ?: "", refusal);
		error_free(refusal);
	}
	if (!error && program.linking == PROGRAM_UNREADABLE) {
		add_finding(list, "program", VERDICT_LIMITED,
			    error_with_remedy("name the program that runs it",
					      "%s cannot be read as an ELF file", program.path));
	} else {
		AUTO_FREE char *news =
			xformat("%s will %s", program.path ?: "",
				program_needs_outside(&program) ? "be recorded from outside"
								: "load the recorder");
		add_outcome(list, "program", error, news);
	}
	program_free(&program);
}

static void examine_processes(findings *list, const struct settings *settings, const pid_list *pids)
{
	struct error *refusal = attach_obstacle(settings);
	add_outcome(list, "perf events", refusal, "allowed");
	if (refusal)
		return;
	for (size_t i = 0; i < pids->count; i++) {
		AUTO_FREE char *news = xformat("%d can be recorded from outside", pids->at[i]);
		add_outcome(list, "process", process_obstacle(pids->at[i]), news);
	}
	struct error *no_kernel = kernel_obstacle();
	add_finding(list, "kernel", no_kernel ? VERDICT_LIMITED : VERDICT_OK,
		    no_kernel ?: error_new("--kernel can add its frames"));
}

static void examine_for_running(findings *list)
{
	pid_list pids = {0};
	struct error *error = parse_pids(pid_texts, &pids);
	if (error)
		fail_with(EXIT_USAGE, error);
	struct settings settings = examine_settings(list);
	examine_processes(list, &settings, &pids);
	vector_free(&pids);
}

/* command may be NULL. */
static void examine_for_launch(findings *list, const char *command)
{
	AUTO_FREE char *library = NULL;
	struct error *error = find_recorder(&library);
	add_outcome(list, "recorder", error, library);
	struct settings settings = examine_settings(list);
	examine_system(list);
	if (library)
		examine_by_trial(list, library);
	if (command)
		examine_program(list, &settings, command, library);
}

static void print_findings(const findings *list, enum verdict worst)
{
	for (const struct finding *one = list->at; one < list->at + list->count; one++) {
		printf("%s%-8s%s %-12s ", style(stdout, verdicts[one->verdict].colour),
		       verdicts[one->verdict].name, style(stdout, STYLE_PLAIN), one->topic);
		put_text(stdout, one->text->message);
		if (one->text->remedy) {
			printf("\n%22s", "");
			put_text(stdout, one->text->remedy);
		}
		putchar('\n');
	}
	printf("\n%s\n", verdicts[worst].conclusion);
}

static void print_json(const findings *list, enum verdict worst)
{
	struct json json = {.out = stdout, .indented_levels = 2};
	json_begin_object(&json, NULL);
	json_string(&json, "status", verdicts[worst].name);
	json_begin_array(&json, "checks");
	for (const struct finding *one = list->at; one < list->at + list->count; one++) {
		json_begin_object(&json, NULL);
		json_string(&json, "name", one->topic);
		json_string(&json, "status", verdicts[one->verdict].name);
		json_string(&json, "message", one->text->message);
		json_string(&json, "remedy", one->text->remedy);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static int run_doctor(const struct arguments *arguments)
{
	if (pid_texts && arguments->operand_count)
		usage_error("-p takes no command: put commas between process ids");
	findings list = {0};
	if (pid_texts)
		examine_for_running(&list);
	else
		examine_for_launch(&list, arguments->operand_count ? arguments->operands[0] : NULL);

	enum verdict worst = VERDICT_OK;
	for (size_t i = 0; i < list.count; i++)
		if (list.at[i].verdict > worst)
			worst = list.at[i].verdict;
	(wants_json ? print_json : print_findings)(&list, worst);

	for (size_t i = 0; i < list.count; i++)
		error_free(list.at[i].text);
	vector_free(&list);
	return worst == VERDICT_FAILED ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct flag flags[] = {
	{"pid", 'p', FLAG_LIST, &pid_texts, "PID,...",
	 "say whether psym record -p can record these"},
	{"json", 0, FLAG_SWITCH, &wants_json, NULL, "print the findings as JSON"},
	{0},
};

const struct command doctor_command = {
	.name = "doctor",
	.operands = "[CMD]",
	.summary = "say what works here, why not, and what to do",
	.details =
		"Run it where the program will run: as its user, in its container. It tries\n"
		"each facility and records a short shell loop. CMD is examined, not run.\n"
		"The exit status is 1 if nothing would be recorded, or stacks would be broken.\n",
	.examples = "psym doctor\n"
		    "psym doctor ./app\n"
		    "psym doctor -p \"$(pidof redis-server)\"\n",
	.flags = flags,
	.traits = RUNS_PROGRAM,
	.run = run_doctor,
};
