/*
 * Holds what has been logged for a thread against its CPU clock, for both recorders. The thread's
 * debt is the CPU time that has been given neither a stack nor a cause for having none.
 */
#pragma once
#include <stdint.h>

/* Zero it to start, or set settled_ns to the clock at which recording begins. */
struct cpu_account {
	uint64_t settled_ns; /* the clock less the debt */
	uint64_t rest_ns;    /* settled, but less than a sample can weigh */
	uint64_t surplus_ns; /* by which samples have run ahead of the clock */
};

uint64_t cpu_account_debt(const struct cpu_account *account, uint64_t clock_ns);

/* Settles a sample of a perf event, and returns its weight in periods, which may be 0. */
uint64_t cpu_account_charge(struct cpu_account *account, uint64_t sampled_ns, uint64_t period_ns);

/* Settles and returns the debt, apart from kept_ns that samples to come may still pay. */
uint64_t cpu_account_settle(struct cpu_account *account, uint64_t clock_ns, uint64_t kept_ns);

/*
 * An event counts on while a hypervisor has taken the CPU away, and the clock does not. If samples
 * are more than slack_ns ahead, the next ones weigh nothing until the clock has caught up.
 */
void cpu_account_limit(struct cpu_account *account, uint64_t clock_ns, uint64_t slack_ns);
