/*
 * How often a thread leaves its processor, for each second of its CPU time. A perf event's timer is
 * set and cancelled at each switch. On a virtual machine that costs up to 12 us, or 4 us if the
 * period is longer than the tick. The CPU timer costs nothing there.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum switch_level {
	SWITCHES_RARELY,     /* an event at the full rate costs at most 3% */
	SWITCHES_OFTEN,	     /* one with a long period costs at most 2% */
	SWITCHES_VERY_OFTEN, /* any event costs more */
};

/* Zero it to start. */
struct switch_rate {
	uint64_t cpu_ns, switches, sleeps; /* at the latest update */
	enum switch_level level;
	bool has_slept;		/* between the last two updates */
	uint64_t held_until_ns; /* on the thread's CPU clock */
	uint64_t patience_ns;
};

/*
 * Call it in the thread itself, with its CPU clock. Each time that the level has risen, it is held
 * four times as long: a new event can stall the thread for 10 ms or more.
 */
void switch_rate_update(struct switch_rate *rate, uint64_t cpu_ns, uint64_t period_ns);

/* Whether the level has ever risen. */
static inline bool switch_rate_was_high(const struct switch_rate *rate)
{
	return rate->patience_ns;
}
