#include "engine/host/signal_quota.h"

#include <stdatomic.h>
#include <sys/resource.h>

#include "engine/sample_signal.h"
#include "self/process.h"

enum { SHARE = 8 };

static _Atomic uint64_t quota, timers;

void signal_quota_update(void)
{
	struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
	/* gVisor has no such limit, but reports one of 0. */
	if (!process_is_in_gvisor())
		sys(SYS_prlimit64, 0, RLIMIT_SIGPENDING, 0, &limit);
	quota = limit.rlim_cur / SHARE;
}

bool signal_quota_take_timer(void)
{
	if (++timers <= quota)
		return true;
	timers--;
	return false;
}

void signal_quota_return_timer(void)
{
	timers--;
}

bool signal_quota_is_exceeded(void)
{
	return timers > quota;
}

uint64_t signal_quota_per_event(void)
{
	return quota;
}

static long set_sigio(const struct kernel_action *action, struct kernel_action *old)
{
	return sys(SYS_rt_sigaction, SIGIO, action, old, sizeof action->mask);
}

void signal_quota_guard_overflow(void)
{
	struct kernel_action found, guard = kernel_action_for(on_signal_overflow);
	if (set_sigio(NULL, &found) < 0 || found.handler || set_sigio(&guard, &found) < 0)
		return;
	/* Another thread of the host's came between. */
	if (found.handler && found.handler != on_signal_overflow)
		set_sigio(&found, NULL);
}

/* One that a process has sent still kills. */
void on_signal_overflow(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (info->si_code != SI_KERNEL && set_sigio(&(struct kernel_action){0}, NULL) == 0)
		sys(SYS_tgkill, sys(SYS_getpid), sys(SYS_gettid), number);
}

void signal_quota_after_fork(void)
{
	timers = 0;
}
