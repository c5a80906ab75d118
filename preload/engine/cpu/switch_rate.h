/*
 * How often a thread leaves its processor. A perf event's timer is set and cancelled at each
 * switch, which on a virtual machine can cost as much as a sample. The CPU timer costs nothing
 * there.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct switch_rate {
	uint64_t clock_ns, switches; /* at the latest verdict */
	uint64_t high_until_ns;	     /* on the thread's CPU clock */
	uint64_t patience_ns;
};

/*
 * Call it at the current thread's ticks, with its CPU clock. Each time that the rate has been high,
 * it must stay low four times as long: a new event can stall the thread for 10 ms or more.
 */
bool switch_rate_is_high(struct switch_rate *rate, uint64_t clock_ns, uint64_t period_ns);
