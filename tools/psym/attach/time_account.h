/*
 * Holds a thread's samples against its CPU clock. The kernel drops the samples that fall into its
 * own code unless we may see them, so what the clock has beyond the samples is system time.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/cpu_account.h"

struct time_account {
	uint64_t clock_ns; /* CPU time since the recording of the thread began */
	struct cpu_account logged;

	/* A thread's clock goes when it ends, so its last stretch is known from context switches.
	 */
	uint64_t scheduled_ns;	       /* on a processor, up to its latest switch */
	uint64_t settled_scheduled_ns; /* the same at the last settling */
	uint64_t running_since_ns;     /* 0 while it is switched out */
};

/* The thread counts as running until a switch shows otherwise. */
static inline struct time_account time_account_new(uint64_t time_ns)
{
	return (struct time_account){.running_since_ns = time_ns};
}

void time_account_switch(struct time_account *account, uint64_t time_ns, bool is_in);

/* Its CPU time, as far as switches and its clock have told. */
uint64_t time_account_ran_ns(const struct time_account *account);

/* What its clock must have shown at the latest switch, elapsed_ns after the last settling. */
uint64_t time_account_estimate(const struct time_account *account, uint64_t elapsed_ns);

/* A period a little off the usual one, so that no work keeps in step with it. */
uint64_t detuned_period_ns(uint64_t frequency, uint64_t random);

/* With all samples up to the reading of clock_ns charged: settles and returns what they missed. */
uint64_t time_account_settle(struct time_account *account, uint64_t period_ns, size_t cpu_count);
