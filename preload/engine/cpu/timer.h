/*
 * A timer on the ticks that find the current thread running, and what the thread was doing when it
 * fired. Counting ticks, not CPU time, gives each the same chance, whatever came before it.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "abi/log_format.h"

struct cpu_timer {
	bool exists;
	int id;
	uint64_t interval_ns;
	uint64_t expected_ns; /* the most that can pass until the next signal, unless it is blocked
			       */
	/* At the latest reading. The last two are as the kernel's ticks count them. */
	uint64_t coarse_ns, sleeps, preemptions, cpu_ns, user_ns, system_ns;
};

/* The time since the previous reading. */
struct tick {
	uint64_t cpu_ns; /* the thread's CPU clock at its end */
	uint64_t ran_ns;
	uint64_t user_ns, system_ns;  /* as the ticks count it */
	uint64_t unsampled_system_ns; /* that a timer on user time has left out of all the above */
	uint64_t elapsed;	      /* ticks, whether or not the thread was running */
	uint64_t sleeps, preemptions;
	bool is_in_sleep; /* the signal came late, and found the thread asleep */
	bool is_late;	  /* the signal was blocked, and the thread has moved on */
	enum log_activity activity;
	uint64_t cause; /* enum log_cause */
};

/* The length of the kernel's tick. */
uint64_t cpu_tick_ns(void);

/* Creates the timer if need be. */
bool cpu_timer_set(struct cpu_timer *timer, int tid, uint64_t first_ns, uint64_t interval_ns);

void cpu_timer_delete(struct cpu_timer *timer);

/* With a NULL context it only reads the clocks. */
struct tick cpu_timer_read(struct cpu_timer *timer, const ucontext_t *context);
