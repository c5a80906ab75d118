/*
 * A CPU timer fires at the kernel's tick, which follows the same clock as the program's timers and
 * drives the scheduler. So ticks are not always a fair sample of a thread. Each is logged with this
 * evidence, and the reader judges it.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* What happened since the thread's previous logged tick. */
struct tick_evidence {
	uint32_t tick_us; /* the length of a tick; 0 in a sample that is no tick */
	uint32_t met;	  /* the ticks that this one stands for, if the timer left some out */
	uint32_t elapsed; /* ticks, whether or not the thread was running */
	uint32_t sleeps, preemptions;
	bool is_system_only; /* a perf event samples the user time, which is not counted here */
};

/* Ticks that are a fair sample add up to the CPU time. Zero it to start. */
struct tick_count {
	uint64_t ran_ns, met_ns, signals;
};

static inline void tick_count_add(struct tick_count *count, uint64_t ran_ns, uint64_t met_ns)
{
	count->ran_ns += ran_ns;
	count->met_ns += met_ns;
	count->signals++;
}

/* By four standard deviations of a Poisson process. */
static inline bool tick_count_defies_chance(const struct tick_count *count)
{
	double ran = (double)count->ran_ns, met = (double)count->met_ns;
	return (ran - met) * (ran - met) * (double)count->signals > 4 * 4 * ran * met;
}

/* Whether one of the two sums is over one and a half times the other, and not by chance. */
static inline bool tick_count_is_uneven(const struct tick_count *count)
{
	return (count->ran_ns > count->met_ns / 2 * 3 || count->met_ns > count->ran_ns / 2 * 3) &&
	       tick_count_defies_chance(count);
}
