#include "engine/cpu/timer.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "engine/sample_signal.h"

/* The current thread's clocks that advance by whole ticks. */
#define TICKED_CLOCK ((clockid_t)(~0u << 3 | 4))
#define USER_CLOCK (TICKED_CLOCK | 1)

bool cpu_timers_are_safe(void)
{
	struct utsname system = {0};
	sys(SYS_uname, &system);
	const char *at = system.release;
	uint64_t major = text_number(&at, 10);
	at += *at == '.';
	return 100 * major + text_number(&at, 10) >= arch.safe_timers_since;
}

uint64_t cpu_tick_ns(void)
{
	static uint64_t tick_ns;
	struct timespec resolution = {0};
	if (!tick_ns) {
		sys(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &resolution);
		tick_ns = timespec_ns(resolution) >= NS_PER_MS / 2 ? timespec_ns(resolution)
								   : 10 * NS_PER_MS;
	}
	return tick_ns;
}

static bool create(struct cpu_timer *timer, int tid)
{
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
				 .sigev_signo = SAMPLE_SIGNAL,
				 .sigev_value.sival_int = TIMER_MARK,
				 ._sigev_un._tid = tid};
	if (sys(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer->id) < 0)
		return false;
	/* Programs disarm and delete timers that they have not created yet, whose id is 0. */
	return timer->id || sys(SYS_timer_delete, 0) < 0 ||
	       sys(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer->id) == 0;
}

bool cpu_timer_set(struct cpu_timer *timer, int tid, uint64_t first_ns, uint64_t interval_ns)
{
	struct itimerspec times = {ns_timespec(interval_ns), ns_timespec(first_ns)};
	timer->exists = timer->exists || create(timer, tid);
	timer->interval_ns = interval_ns;
	return timer->exists && sys(SYS_timer_settime, timer->id, 0, &times) == 0;
}

void cpu_timer_delete(struct cpu_timer *timer)
{
	if (timer->exists)
		sys(SYS_timer_delete, timer->id);
	timer->exists = false;
}

static long finished_syscall(const ucontext_t *context)
{
	uint64_t pc = arch_context_position(context).pc;
	const uint8_t *end = (const uint8_t *)pc;
	size_t size = ARCH_SYSCALL_CODE_BYTES;
	if (!range_is_readable(end - size, size))
		size = page_is_readable(pc) ? MIN(pc % SMALL_PAGE, size) : 0;
	return arch_finished_syscall(context, end - size, size, range_is_readable);
}

/*
 * A tick in the kernel that follows neither a system call nor a fault fell into an interrupt's
 * work or the delivery of our own signal. That is no system time of the code at the pc.
 */
static void classify(struct tick *tick, const ucontext_t *context)
{
	long number = finished_syscall(context);
	if (number == NO_SYSCALL && !arch_may_be_in_fault(context, tick->user_growth_ns))
		return;
	/* The signal may have waited for this call, as it does while libc starts a thread. */
	if (number == SYS_rt_sigprocmask)
		number = UNKNOWN_SYSCALL;
	tick->activity = LOG_IN_SYSTEM;
	tick->cause = number >= 0	     ? LOG_CAUSE_SYSCALL + number
		      : number == NO_SYSCALL ? LOG_CAUSE_OTHER
					     : LOG_CAUSE_UNKNOWN_SYSCALL;
}

struct tick cpu_timer_read(struct cpu_timer *timer, const ucontext_t *context)
{
	struct tick tick = {.clock_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), .activity = LOG_IN_USER};
	uint64_t user_ns = clock_ns(USER_CLOCK), system_ns = clock_ns(TICKED_CLOCK) - user_ns;
	tick.user_growth_ns = user_ns > timer->user_ns ? user_ns - timer->user_ns : 0;
	tick.system_growth_ns =
		(int64_t)(system_ns - timer->system_ns) > 0 ? system_ns - timer->system_ns : 0;
	timer->user_ns = user_ns;
	timer->system_ns = system_ns;
	if (context && tick.system_growth_ns)
		classify(&tick, context);
	return tick;
}
