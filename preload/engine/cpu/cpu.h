/*
 * The engine for CPU time. Each thread has a timer on its own CPU clock, which fires at the
 * kernel's tick. Where it can, a busy thread adds a perf event for its user time, and the timer is
 * left with system time. Weights follow the thread's clock: its debt is the time that no sample has
 * yet.
 */
#pragma once
#include "engine/cpu/batch.h"
#include "engine/cpu/switch_rate.h"
#include "engine/cpu/timer.h"

struct cpu_sampler {
	struct cpu_timer timer;
	struct perf_mapping perf;
	struct batch_history history;
	struct switch_rate switch_rate;
	uint64_t charged_ns;
	uint64_t surplus;    /* perf samples to skip, because they ran ahead of the clock */
	unsigned perf_delay; /* ticks until the next try for a perf event */
	bool is_unsampled;   /* a new thread before its first tick */
};

struct thread;

/* Records thread->stack as one period of user time. */
void cpu_charge_period(struct thread *thread, uint64_t time_ns);
