#include "engine/cpu/timer.h"

#include <sys/resource.h>

#include "engine/host/call_context.h"
#include "engine/host/interrupted.h"
#include "engine/host/signal_quota.h"
#include "engine/host/timer_safety.h"
#include "engine/sample_signal.h"

/* A thread's clocks that advance by whole ticks. The id 0 stands for the current thread. */
#define TICKED_CLOCK_OF(tid) ((clockid_t)(~(unsigned)(tid) << 3 | 4))
#define TICKED_CLOCK TICKED_CLOCK_OF(0)
#define USER_CLOCK_OF(tid) (TICKED_CLOCK_OF(tid) | 1)
#define USER_CLOCK USER_CLOCK_OF(0)

static bool counts_only_user_time(void)
{
	return timer_safety() == TIMERS_SAFE_IN_USER_TIME;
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
	if (!timers_are_allowed() || !signal_quota_take_timer())
		return false;
	/* CRIU restores all timers from the main thread, so the clock must name its thread. */
	clockid_t clock = counts_only_user_time() ? USER_CLOCK_OF(tid) : TICKED_CLOCK_OF(tid);
	long error = sys(SYS_timer_create, clock, &event, &timer->id);
	/* Programs disarm and delete timers that they have not created yet, whose id is 0. */
	if (!error && !timer->id && sys(SYS_timer_delete, 0) == 0)
		error = sys(SYS_timer_create, clock, &event, &timer->id);
	if (error)
		signal_quota_return_timer();
	return !error;
}

bool cpu_timer_set(struct cpu_timer *timer, int tid, uint64_t first_ns, uint64_t interval_ns)
{
	struct itimerspec times = {ns_timespec(interval_ns), ns_timespec(first_ns)};
	timer->exists = timer->exists || create(timer, tid);
	timer->interval_ns = interval_ns;
	timer->expected_ns += interval_ns;
	return timer->exists && sys(SYS_timer_settime, timer->id, 0, &times) == 0;
}

void cpu_timer_delete(struct cpu_timer *timer)
{
	if (!timer->exists)
		return;
	sys(SYS_timer_delete, timer->id);
	signal_quota_return_timer();
	timer->exists = false;
}

/*
 * A tick in the kernel that follows neither a system call nor a fault fell into an interrupt's
 * work or the delivery of our own signal. That is no system time of the code at the pc.
 */
static void classify(struct tick *tick, const ucontext_t *context)
{
	long number = call_finished_number(context);
	if (number == NO_SYSCALL && !arch_may_be_in_fault(context, tick->user_ns))
		return;
	/* The signal may have waited for this call, as it does while libc starts a thread. */
	if (number == SYS_rt_sigprocmask)
		number = UNKNOWN_SYSCALL;
	tick->activity = LOG_IN_SYSTEM;
	tick->cause = number >= 0	     ? LOG_CAUSE_SYSCALL + number
		      : number == NO_SYSCALL ? LOG_CAUSE_OTHER
					     : LOG_CAUSE_UNKNOWN_SYSCALL;
}

/* Moves *latest up to now, and returns by how much. */
static uint64_t advance(uint64_t *latest, uint64_t now)
{
	uint64_t growth = (int64_t)(now - *latest) > 0 ? now - *latest : 0;
	*latest += growth;
	return growth;
}

struct tick cpu_timer_read(struct cpu_timer *timer, const ucontext_t *context)
{
	struct rusage usage = {0};
	struct tick tick = {.cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), .activity = LOG_IN_USER};
	uint64_t tick_ns = cpu_tick_ns(), user_ns = clock_ns(USER_CLOCK);
	uint64_t ticked_ns = clock_ns(TICKED_CLOCK);
	tick.system_ns = advance(&timer->system_ns, ticked_ns - user_ns);
	tick.user_ns = advance(&timer->user_ns, user_ns);
	tick.ran_ns = advance(&timer->cpu_ns, tick.cpu_ns);
	/* The coarse clock stands at the latest tick, however late its signal has come. */
	bool is_first = !timer->coarse_ns;
	uint64_t elapsed_ns = advance(&timer->coarse_ns, clock_ns(CLOCK_MONOTONIC_COARSE));
	tick.elapsed = is_first ? 0 : (elapsed_ns + tick_ns / 2) / tick_ns;
	/* A sandbox may refuse these clocks and getrusage. The pc then tells user from system. */
	if (!ticked_ns && context)
		*(call_finished_number(context) == NO_SYSCALL ? &tick.user_ns : &tick.system_ns) =
			MAX(timer->interval_ns, tick_ns);
	if (sys(SYS_getrusage, RUSAGE_THREAD, &usage) < 0)
		usage.ru_nvcsw = timer->sleeps + (elapsed_ns > tick.ran_ns + tick_ns / 8);
	tick.sleeps = advance(&timer->sleeps, usage.ru_nvcsw);
	tick.preemptions = advance(&timer->preemptions, usage.ru_nivcsw);
	tick.is_late = tick.user_ns > timer->expected_ns + 2 * tick_ns;
	timer->expected_ns = timer->interval_ns;
	if (counts_only_user_time()) {
		tick.unsampled_system_ns = MIN(tick.system_ns, tick.ran_ns);
		tick.ran_ns -= tick.unsampled_system_ns;
		tick.system_ns = 0;
	}
	if (!timers_are_allowed())
		cpu_timer_delete(timer);
	tick.is_in_sleep = context && signal_ended_sleep(context);
	if (context && tick.system_ns)
		classify(&tick, context);
	return tick;
}
