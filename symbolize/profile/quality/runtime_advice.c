#include "profile/quality/runtime_advice.h"

#include <string.h>

#include "log/names.h"
#include "profile/quality/losses.h"
#include "profile/query/totals.h"
#include "profile/units.h"

enum { LEAST_UNREAD_PERCENT = 1 };

static const struct readable_runtime {
	enum log_language language;
	enum log_mark mark;
	const char *title, *remedy;
} runtimes[] = {
	{LOG_LANGUAGE_PYTHON, LOG_MARK_UNREAD_PYTHON, "Python",
	 "use CPython 3.9 to 3.14 with the GIL; from 3.12 on, python -X perf also gives names"},
	{LOG_LANGUAGE_JAVA, LOG_MARK_UNREAD_JAVA, "Java", "use a JDK with HotSpot, from 11 to 25"},
};

static void explain_version(struct profile *profile, const struct readable_runtime *runtime)
{
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		const struct profile_runtime *met = &process->runtimes[runtime->language];
		if (met->status == LOG_RUNTIME_OK || !process->weight)
			continue;
		notices_warn(
			&profile->notices, "unknown-runtime",
			error_with_remedy(
				runtime->remedy,
				"%s is a %s that the recorder does not know, so it could not read %s frames",
				met->name,
				met->status == LOG_RUNTIME_UNKNOWN_BUILD ? "build" : "version",
				runtime->title));
		return;
	}
}

static void explain_unread(struct profile *profile, const struct readable_runtime *runtime,
			   uint64_t sampled)
{
	const char *name = log_mark_name(runtime->mark);
	for (size_t i = 0; i < profile->functions.count; i++) {
		if (!is_pseudo(&profile->functions.at[i], name))
			continue;
		AUTO_FREE struct totals *totals = profile_function_totals(profile);
		double share = percent(totals[i].total, sampled);
		if (share >= LEAST_UNREAD_PERCENT)
			notices_warn(
				&profile->notices, "unread-frames",
				error_new(
					"%.1f%% of stacks lack %s frames that were half built or out of reach: see %s",
					share, runtime->title, name));
	}
}

/* As in a recording that was made from outside, or by an earlier release. */
static bool has_only_interpreter(const struct profile *profile)
{
	bool has_loop = false;
	for (size_t i = 0; i < profile->processes.count; i++)
		if (profile->processes.at[i].runtimes[LOG_LANGUAGE_PYTHON].status != LOG_RUNTIME_OK)
			return false;
	for (size_t i = 0; i < profile->functions.count; i++) {
		if (profile->functions.at[i].kind == FUNCTION_JIT)
			return false;
		has_loop |= !strcmp(profile->functions.at[i].name, "_PyEval_EvalFrameDefault");
	}
	return has_loop;
}

void explain_runtimes(struct profile *profile, uint64_t sampled)
{
	if (has_only_interpreter(profile))
		notices_inform(
			&profile->notices, "python",
			error_with_remedy(
				process_with_flag(profile, LOG_FLAG_OUTSIDE)
					? "they cannot be read from outside: record without -p, --outside and --kernel, or give Python 3.12 or later -X perf"
					: "start the program with psym record or LD_PRELOAD",
				"Python functions show only as the interpreter's own"));
	for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
		explain_version(profile, &runtimes[i]);
		explain_unread(profile, &runtimes[i], sampled);
	}
}
