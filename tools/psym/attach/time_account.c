#include "psym/attach/time_account.h"

#include <sys/param.h>

#include "base/clock.h"

/* A running thread's clock is read as it stood at the last tick. */
enum { LONGEST_TICK_NS = 10000000 };

/*
 * The period of an inherited event cannot be changed. Longer by 0.8 to 2%, it slips once through
 * any work that repeats at the usual rate, or at a multiple of it, within 125 samples.
 */
uint64_t detuned_period_ns(uint64_t frequency, uint64_t random)
{
	return SECOND_NS / frequency * (1008000 + random % 12000) / 1000000;
}

void time_account_switch(struct time_account *account, uint64_t time_ns, bool is_in)
{
	if (!is_in && account->running_since_ns && time_ns > account->running_since_ns)
		account->scheduled_ns += time_ns - account->running_since_ns;
	account->running_since_ns = is_in ? time_ns : 0;
}

uint64_t time_account_ran_ns(const struct time_account *account)
{
	return MAX(account->clock_ns, account->scheduled_ns);
}

/* Unlike the clock, switches include what a hypervisor took, and their records can be lost. */
uint64_t time_account_estimate(const struct time_account *account, uint64_t elapsed_ns)
{
	uint64_t since_ns = MIN(account->scheduled_ns - account->settled_scheduled_ns, elapsed_ns);
	return MAX(account->clock_ns,
		   MIN(account->scheduled_ns, account->clock_ns + since_ns + LONGEST_TICK_NS));
}

uint64_t time_account_settle(struct time_account *account, uint64_t period_ns, size_t cpu_count)
{
	uint64_t clock_ns = account->clock_ns;
	account->settled_scheduled_ns = account->scheduled_ns;
	cpu_account_limit(&account->logged, clock_ns, clock_ns / 100 + LONGEST_TICK_NS + period_ns);
	/* Each processor's event holds part of a period, which may well be user time. */
	return cpu_account_settle(&account->logged, clock_ns, period_ns * (cpu_count / 2 + 1));
}
