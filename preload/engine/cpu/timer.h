/* A timer on the current thread's CPU clock, and what the thread was doing when it fired. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "abi/log_format.h"

struct cpu_timer {
	bool exists;
	int id;
	uint64_t interval_ns;
	uint64_t user_ns, system_ns; /* at the latest signal, as the kernel's ticks count them */
};

struct tick {
	uint64_t clock_ns;
	uint64_t user_growth_ns, system_growth_ns;
	enum log_activity activity;
	uint64_t cause; /* enum log_cause */
};

/* Whether the kernel sends these signals only on the way back to user mode. */
bool cpu_timers_are_safe(void);

/* The length of the kernel's tick. */
uint64_t cpu_tick_ns(void);

/* Creates the timer if need be. */
bool cpu_timer_set(struct cpu_timer *timer, int tid, uint64_t first_ns, uint64_t interval_ns);

void cpu_timer_delete(struct cpu_timer *timer);

/* With a NULL context it only reads the clocks. */
struct tick cpu_timer_read(struct cpu_timer *timer, const ucontext_t *context);
