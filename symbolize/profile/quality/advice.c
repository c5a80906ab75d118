#include "profile/quality/advice.h"

#include <fnmatch.h>
#include <string.h>

#include "profile/quality/coverage.h"
#include "profile/quality/heap_scope.h"
#include "profile/quality/hidden_waits.h"
#include "profile/quality/interpreters.h"
#include "profile/quality/losses.h"
#include "profile/quality/runtime_advice.h"
#include "profile/quality/truncation.h"

char *engine_reason(const struct profile_process *process)
{
	int error = (int)process->header.engine_errno;
	switch (process->header.engine_reason) {
	case LOG_REASON_REQUESTED:
		return xstrdup("PSAMP_ENGINE=timer asked for it");
	case LOG_REASON_REFUSED:
		return xformat("the kernel refused perf_event_open (%s)", strerror(error));
	case LOG_REASON_SECCOMP:
		return xstrdup(
			"a seccomp filter forbids perf_event_open, as Docker's default does");
	case LOG_REASON_LOCKED_MEMORY:
		return xstrdup("the limit on locked memory allowed no further perf event");
	case LOG_REASON_TASK_LIMIT:
		return xstrdup("the limit on threads left psamp none to open perf events in");
	case LOG_REASON_NO_THREAD:
		return xstrdup("psamp was not allowed to start the thread that opens perf events");
	case LOG_REASON_SWITCHES:
		return xstrdup(
			"they are switched so often that the full rate would slow them down");
	default:
		return NULL;
	}
}

static const char *engine_remedy(const struct profile_process *process)
{
	switch (process->header.engine_reason) {
	case LOG_REASON_REQUESTED:
		return "it samples at the kernel's tick at most, and weighs samples by their time";
	case LOG_REASON_LOCKED_MEMORY:
		return "it samples at the kernel's tick at most; ulimit -l raises the limit";
	case LOG_REASON_TASK_LIMIT:
		return "it samples at the kernel's tick at most; raise ulimit -u or --pids-limit";
	case LOG_REASON_NO_THREAD:
		return "it samples at the kernel's tick at most; psym record -p needs no such thread";
	case LOG_REASON_SWITCHES:
		return "each of their samples weighs more; PSAMP_ENGINE=perf keeps the full rate";
	default:
		return "it samples at the kernel's tick at most; psym doctor says how to allow perf events";
	}
}

static const char *engine_outcome(const struct profile_process *process)
{
	if (process->header.engine_reason == LOG_REASON_SWITCHES)
		return "some threads were sampled less often";
	return process->engine == LOG_ENGINE_TIMER ? "the timer engine was used"
						   : "the timer engine took some threads";
}

static void explain_engine(struct profile *profile)
{
	bool said[UINT8_MAX + 1] = {0}, any_timer = false;
	/* The warning about that time says why the timer was not used after all. */
	bool was_off = profile->coverage.by_cause[CAUSE_TIMER_OFF];
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		if (process->lacks_event || said[process->header.engine_reason])
			continue;
		AUTO_FREE char *reason = engine_reason(process);
		if (!reason)
			continue;
		said[process->header.engine_reason] = any_timer = true;
		if (!was_off)
			notices_inform(&profile->notices, "timer-engine",
				       error_with_remedy(engine_remedy(process), "%s: %s",
							 engine_outcome(process), reason));
	}
	if (any_timer && process_with_flag(profile, LOG_FLAG_OLD_TIMERS))
		notices_warn(
			&profile->notices, "old-timers",
			error_with_remedy("allow perf events, or use a newer kernel",
					  "on this kernel the timer engine may have interrupted "
					  "the program's system calls"));
}

static bool has_module(const struct profile *profile, const char *pattern)
{
	for (size_t i = 0; i < profile->modules.count; i++)
		if (!fnmatch(pattern, profile->modules.at[i].name, 0))
			return true;
	return false;
}

static bool has_generated_names(const struct profile *profile)
{
	for (size_t i = 0; i < profile->functions.count; i++)
		if (profile->functions.at[i].kind == FUNCTION_JIT)
			return true;
	return false;
}

static const char *runtime_remedy(const struct profile *profile)
{
	bool has_map = has_generated_names(profile);
	if (has_module(profile, "libjvm.so"))
		return "use a JDK from 11 to 25; a later one can write a map, with "
		       "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";
	if (has_module(profile, "node") || has_module(profile, "nodejs") ||
	    has_module(profile, "libnode.so*")) {
		if (has_map)
			return "give node --perf-prof, which also says when code was replaced";
		return process_with_flag(profile, LOG_FLAG_OUTSIDE)
			       ? "to record it from outside, start node with --perf-basic-prof --interpreted-frames-native-stack"
			       : "start it under psym record, or give node --perf-basic-prof";
	}
	if (has_module(profile, "beam.smp"))
		return has_map ? NULL : "record with ERL_FLAGS='+JPperf true'";
	return "have the runtime write /tmp/perf-PID.map or a jitdump file";
}

/* "12.0% of frames" or of samples, whichever is more, to be freed; NULL if both are below least. */
static char *extent(const struct unnamed *unnamed, double least)
{
	if (unnamed->frames < least && unnamed->leaves < least)
		return NULL;
	if (unnamed->leaves > unnamed->frames)
		return xformat("%.1f%% of samples", 100 * unnamed->leaves);
	return xformat("%.1f%% of frames", 100 * unnamed->frames);
}

static void explain_names(struct profile *profile, const struct findings *findings)
{
	AUTO_FREE char *generated = extent(&findings->generated, 0.03);
	AUTO_FREE char *stripped = extent(&findings->stripped, 0.1);
	if (generated)
		notices_warn(&profile->notices, "generated-code",
			     error_with_remedy(runtime_remedy(profile),
					       "%s are in generated code without names",
					       generated));
	if (stripped)
		notices_warn(
			&profile->notices, "stripped",
			error_with_remedy("install its debug symbols, pass --debug-dir, or set "
					  "DEBUGINFOD_URLS; no need to record again",
					  "%s is stripped: %s show only an offset in it",
					  profile->modules.at[findings->stripped_module].name,
					  stripped));
}

void advise(struct profile *profile, const struct findings *findings)
{
	if (profile->unit == LOG_UNIT_NS)
		explain_engine(profile);
	explain_heap_scope(profile);
	explain_truncation(profile, findings);
	explain_names(profile, findings);
	explain_runtimes(profile, findings->quality.sampled);
	note_unread_interpreters(profile);
	note_hidden_waits(profile);
	explain_coverage(profile);
}
