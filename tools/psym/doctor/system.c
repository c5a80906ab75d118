#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "psym/doctor/doctor.h"
#include "psym/launch/program.h"
#include "psym/launch/trial.h"

#define LOWER_PARANOIA "sysctl kernel.perf_event_paranoid=2"

enum { UNKNOWN_PARANOIA = -100 };

static long paranoia(void)
{
	char text[16];
	FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
	if (!file)
		return UNKNOWN_PARANOIA;
	long level = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : UNKNOWN_PARANOIA;
	fclose(file);
	return level;
}

/* Each container engine leaves a file of its own. Podman's profile ignores PERFMON. */
static const char *way_past_filter(int cause)
{
	if (cause == TRIAL_KILLED)
		return "systemd: SystemCallFilter=perf_event_open";
	if (!access("/run/.containerenv", F_OK))
		return "podman: --security-opt seccomp=PROFILE, or --cap-add SYS_ADMIN";
	if (!access("/.dockerenv", F_OK))
		return "Docker 23 or later: --cap-add PERFMON";
	return "in the seccomp profile of this container or service";
}

/* Above 2, Debian's and Ubuntu's kernels ask for CAP_SYS_ADMIN, even of those who have PERFMON. */
static struct error *why_no_perf(int cause)
{
	long level = paranoia();
	bool is_filtered = cause == TRIAL_KILLED || (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0 &&
						     (cause == EPERM || cause == ENOSYS));
	const char *also = level > 2 ? "; Debian and Ubuntu hosts also need " LOWER_PARANOIA : "";
	AUTO_FREE char *remedy =
		xformat("the timer takes over; for the full rate, allow perf_event_open (%s)%s",
			way_past_filter(cause), also);
	if (is_filtered)
		return error_with_remedy(
			remedy, cause == TRIAL_KILLED
					? "a seccomp filter kills whoever calls perf_event_open"
					: "refused by a seccomp filter");
	if (cause == EACCES && (level > 2 || level == UNKNOWN_PARANOIA))
		return error_with_remedy(
			"the timer takes over; for the full rate, the host needs " LOWER_PARANOIA
			", since CAP_PERFMON is not enough",
			"refused, because kernel.perf_event_paranoid is above 2");
	if (cause == EACCES)
		return error_with_remedy(
			"the timer takes over; for the full rate, allow perf events in the SELinux or AppArmor policy",
			"refused by a security module");
	errno = cause;
	return error_from_errno("the timer takes over", "this kernel offers none");
}

static void examine_extra_event(findings *list, const char *topic, const char *use, int cause)
{
	if (!cause)
		add_finding(list, topic, VERDICT_OK, error_new("available for %s", use));
	else
		add_finding(
			list, topic, VERDICT_LIMITED,
			error_with_remedy("virtual machines often lack them; CPU time needs none",
					  "not available for %s: %s", use,
					  cause == ENOENT ? "the processor offers none"
							  : strerror(cause)));
}

static bool examine_perf(findings *list)
{
	int cause = try_sampling((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
							  .config = PERF_COUNT_SW_TASK_CLOCK});
	if (cause) {
		add_finding(list, "perf events", VERDICT_LIMITED, why_no_perf(cause));
		return false;
	}
	add_finding(list, "perf events", VERDICT_OK, error_new("allowed"));
	examine_extra_event(list, "counters", "cycles, instructions and misses",
			    try_sampling((struct perf_event_attr){.type = PERF_TYPE_HARDWARE}));
	examine_extra_event(list, "breakpoints", "probes", try_breakpoint());
	return true;
}

static void examine_timers(findings *list, bool has_perf)
{
	int timer;
	struct sigevent silent = {.sigev_notify = SIGEV_NONE};
	int cause = try_call(SYS_timer_create, (void *)CLOCK_THREAD_CPUTIME_ID, (long)&silent,
			     (long)&timer);
	if (cause) {
		add_finding(list, "CPU timers", has_perf ? VERDICT_LIMITED : VERDICT_FAILED,
			    error_with_remedy(
				    "allow timer_create, and keep ulimit -i above 0", "refused: %s",
				    cause == TRIAL_KILLED ? "a seccomp filter kills for them"
							  : strerror(cause)));
		return;
	}
	/* These timers fire at the kernel's tick. The coarse clock shows it, except in gVisor. */
	struct timespec tick = {.tv_nsec = 1};
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	double rate = 1e9 / (double)tick.tv_nsec;
	add_finding(list, "CPU timers", VERDICT_OK,
		    rate > 2000 ? error_new("allowed")
				: error_new("allowed, up to %.0f samples a second", rate));
}

static void examine_proc(findings *list)
{
	if (!access("/proc/self/status", R_OK))
		add_finding(list, "/proc", VERDICT_OK, error_new("mounted"));
	else
		add_finding(list, "/proc", VERDICT_LIMITED,
			    error_with_remedy("mount it for the wall event; CPU time needs none",
					      "not mounted"));
}

static void examine_objdump(findings *list)
{
	AUTO_FREE char *path = find_on_path("objdump");
	if (path)
		add_finding(list, "objdump", VERDICT_OK, error_new("%s", path));
	else
		add_finding(
			list, "objdump", VERDICT_LIMITED,
			error_with_remedy("install binutils for psym annotate to show instructions",
					  "not on PATH"));
}

void examine_system(findings *list)
{
	examine_timers(list, examine_perf(list));
	examine_proc(list);
	examine_objdump(list);
}
