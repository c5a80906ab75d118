#include "psym/launch/trial.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/counters.h"

int try_call(long call, const void *first, long second, long third)
{
	sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL);
	pid_t child = fork();
	if (!child) {
		prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
		_exit(syscall(call, first, second, third, -1L, 0L) < 0 ? errno : 0);
	}
	int status = 0, error = child < 0 || waitpid(child, &status, 0) < 0 ? errno : 0;
	signal(SIGCHLD, inherited_action);
	return error ?: WIFEXITED(status) ? WEXITSTATUS(status) : TRIAL_KILLED;
}

int try_event(struct perf_event_attr attr)
{
	attr.size = sizeof attr;
	attr.disabled = 1;
	return try_call(SYS_perf_event_open, &attr, 0, -1);
}

int try_sampling(struct perf_event_attr attr)
{
	attr.exclude_kernel = attr.exclude_hv = 1;
	attr.sample_period = 1000000;
	return try_event(attr);
}

int try_breakpoint(void)
{
	return try_sampling((struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
						     .bp_type = HW_BREAKPOINT_X,
						     .bp_addr = (uintptr_t)try_breakpoint,
						     .bp_len = sizeof(long)});
}

const char *trial_refusal(int result)
{
	if (!result)
		return NULL;
	return counter_refusal(result == TRIAL_KILLED ? EPERM : result,
			       prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0);
}
