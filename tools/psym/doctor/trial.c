#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "capture/unwind/cfi_step.h"
#include "profile/profile.h"
#include "profile/units.h"
#include "psym/doctor/doctor.h"
#include "psym/launch/child.h"
#include "psym/launch/preload.h"
#include "psym/launch/program.h"

#define TOPIC "trial"
#define SHELL "/bin/sh"
#define LOOP "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"
#define TRY_BY_HAND "run psym record -- sh -c '" LOOP "'"

/* The timer takes only some 20 samples of the loop, and one or two may be cut by chance. */
enum { LEAST_WHOLE_PERCENT = 75 };

static double whole_stack_percent(const struct profile *profile)
{
	AUTO_FREE bool *is_cut = xcalloc(profile->nodes.count, sizeof *is_cut);
	uint64_t whole = 0;
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		const struct profile_node *node = &profile->nodes.at[i];
		is_cut[i] = node->parent == PROFILE_NONE
				    ? !strcmp(node_function(profile, i)->name, "[truncated]")
				    : is_cut[node->parent];
		whole += is_cut[i] ? 0 : node_self(profile, i).count;
	}
	return percent(whole, profile->sample_count);
}

static long run_job(long (*job)(void *), void *argument)
{
	return job(argument);
}

/* A trial may never come to need it, so it is loaded here as the recorder would. */
static void examine_libunwind(findings *list, const char *library)
{
	const struct target_ops ops = {.with_fds = run_job};
	struct target target = {.ops = &ops, .page_size = getpagesize(), .recorder_path = library};
	if (cfi_load_libunwind(&target))
		add_finding(
			list, "libunwind", VERDICT_OK,
			error_new(
				"found, so stacks pass through signal handlers and unusual code"));
	else
		add_finding(
			list, "libunwind", VERDICT_LIMITED,
			error_with_remedy(
				"install libunwind8, or use the folder from make dist",
				"not found, so stacks stop at signal handlers and unusual code"));
}

static void judge(findings *list, const struct profile *profile)
{
	const struct log_header *header = &profile->processes.at[0].header;
	if (profile->coverage.by_cause[CAUSE_TIMER_OFF]) {
		const struct cause_text *text = &cause_texts[CAUSE_TIMER_OFF];
		add_finding(list, "kernel", VERDICT_LIMITED,
			    error_with_remedy(text->remedy, "%s", text->explanation));
		return;
	}
	if (header->flags & LOG_FLAG_USER_TIME_ONLY)
		add_finding(list, "kernel", VERDICT_LIMITED,
			    error_with_remedy("use a newer one to see the stacks of system time",
					      "its CPU timers are safe only for user time"));
	double whole = whole_stack_percent(profile);
	bool is_broken = whole < LEAST_WHOLE_PERCENT;
	add_finding(list, TOPIC, is_broken ? VERDICT_FAILED : VERDICT_OK,
		    error_with_remedy(is_broken ? "stacks are broken; " TRY_BY_HAND
						  ", then psym report, to see why"
						: NULL,
				      "recorded " SHELL
				      " on the %s engine: %s samples, %.0f%% whole stacks",
				      header->engine == LOG_ENGINE_PERF ? "perf" : "timer",
				      amount(LOG_UNIT_COUNT, profile->sample_count).text, whole));
}

static struct error *record_and_judge(findings *list, const char *library, const char *folder)
{
	for (const struct setting *setting = setting_table; setting->name; setting++)
		unsetenv(setting->name);
	struct settings settings;
	settings_set_defaults(&settings);
	settings.dir = folder;

	char run_id[RUN_ID_SIZE];
	struct error *error = prepare_run(library, &settings, run_id);
	if (error)
		return error;
	const char *remedy = TRY_BY_HAND " to see why";
	if (!child_succeeds((char *[]){SHELL, "-c", LOOP, NULL}, NULL))
		return error_with_remedy(remedy, SHELL " fails under the recorder");

	struct profile *profile;
	struct profile_options options = {.totals_only = true};
	if ((error = profile_load((const char *[]){folder, NULL}, &options, &profile))) {
		error_free(error);
		return error_with_remedy(remedy, SHELL " left no recording");
	}
	if (profile->sample_count)
		judge(list, profile);
	else
		error = error_with_remedy(remedy, "no sample was taken of " SHELL);
	profile_free(profile);
	return error;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
	(void)file, (void)kind, (void)place;
	return remove(path);
}

static bool has_recordable_shell(const char *library)
{
	struct program shell;
	struct error *error = program_inspect(SHELL, &shell) ?: program_obstacle(&shell, library);
	bool recordable = !error;
	error_free(error);
	program_free(&shell);
	return recordable;
}

void examine_by_trial(findings *list, const char *library)
{
	examine_libunwind(list, library);
	if (!has_recordable_shell(library)) {
		add_finding(list, TOPIC, VERDICT_LIMITED,
			    error_new("left out: there is no " SHELL " that can be recorded"));
		return;
	}
	AUTO_FREE char *folder = xformat("%s/psamp-doctor-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(folder)) {
		add_finding(list, TOPIC, VERDICT_LIMITED,
			    error_from_errno("set TMPDIR to a folder that you may write to",
					     "left out for want of a temporary folder"));
		return;
	}
	struct error *error = record_and_judge(list, library, folder);
	if (error)
		add_finding(list, TOPIC, VERDICT_FAILED, error);
	nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
