/*
 * Tells whether the kernel's tick is a fair sample of a thread. The tick and the host's timers
 * follow one clock, so a thread that is paced by it meets the tick at the same point of its work
 * every time, or never. There are four signs of that:
 *
 *   - it meets far more or far fewer ticks than its CPU time predicts;
 *   - it sleeps a fixed number of times in a fixed number of ticks, with no drift at all;
 *   - it is met at the same places in a short cycle of ticks, which shows through late wake-ups;
 *   - it uses the same CPU time from one tick to the next, again and again. This is for a busy
 *     machine, which hides the numbers of ticks, and where the tick itself starts bursts of work.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* What happened between two signals of a thread's timer. */
struct tick_interval {
	uint64_t tick; /* the number of the tick at its end */
	uint64_t sleeps;
	uint64_t ran_ns;    /* CPU time */
	uint64_t met_ns;    /* the ticks that found the thread running */
	bool was_preempted; /* perhaps by that tick, whose signal then came at a later one */
};

/* How often each tick of a cycle was the first to meet the thread after a sleep. */
struct tick_cycles {
	uint8_t counts[2 + 3 + 5 + 25], total;
	bool is_on_peak; /* the latest of them */
	uint64_t began, peak_tick;
};

enum { RECENT_INTERVALS = 24 };

/* Zero it to start. */
struct lockstep {
	uint64_t ran_ns, met_ns, sleeps; /* sums, which fade */
	unsigned weight;		 /* the number of intervals in them */
	unsigned intervals;
	uint32_t tick_ns;

	uint64_t latest_tick; /* that followed a sleep */
	uint64_t awake_ticks; /* since then */
	uint32_t rhythm_ticks, rhythm_sleeps;
	int64_t drift; /* from that rhythm, since it began */
	uint64_t rhythm_began;
	unsigned beats, missed_beats;
	uint64_t paced_until; /* a tick */

	struct tick_cycles cycles;

	uint16_t recent_us[RECENT_INTERVALS]; /* of CPU time, with a preemption and one sleep */
	unsigned recents;
	unsigned repeating; /* for so many more intervals */
};

enum lockstep_verdict { LOCKSTEP_UNKNOWN, LOCKSTEP_ABSENT, LOCKSTEP_PRESENT };

/* ticks_per_second sets how long a rhythm must last. */
void lockstep_observe(struct lockstep *lockstep, struct tick_interval interval,
		      unsigned ticks_per_second);

enum lockstep_verdict lockstep_verdict(const struct lockstep *lockstep);

/* A rhythm slower than the tick shows only if no tick is left out. It looks now and then. */
bool lockstep_wants_every_tick(const struct lockstep *lockstep);
