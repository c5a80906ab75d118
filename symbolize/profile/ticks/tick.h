/* A sample that a CPU timer took, as this folder judges and weighs it. */
#pragma once
#include <stddef.h>

#include "abi/tick_evidence.h"

/* Work that meets this many ticks at different points is sampled well, wherever it begins. */
enum { ENOUGH_POINTS = 8 };

struct tick {
	struct tick_evidence evidence;
	uint64_t ran_ns; /* the CPU time since the previous one, less what other records have */
	uint64_t number; /* the sum of its thread's elapsed ticks */
	uint32_t caller; /* tells the calls of its innermost function apart */

	/* Results. The first is taken out of ran_ns. Over many ticks, the next two add up to the
	 * rest. */
	uint64_t switch_ns;   /* for going to sleep and waking */
	uint64_t weight_ns;   /* for its stack */
	uint64_t unplaced_ns; /* for no stack */
	enum tick_verdict {
		TICK_FAIR,
		TICK_CROWDED, /* a busy scheduler has moved it, but not always to the same point */
		TICK_IN_LOCKSTEP,
	} verdict;
};

/* Ticks of one thread in order of time, or those of lightly used threads. */
struct ticks {
	struct tick **at;
	size_t count, capacity;
};

static inline uint64_t tick_length_ns(const struct tick *tick)
{
	return UINT64_C(1000) * tick->evidence.tick_us;
}

/* What it would weigh in a fair sample. */
static inline uint64_t tick_met_ns(const struct tick *tick)
{
	return tick->evidence.met * tick_length_ns(tick);
}

static inline struct tick_count ticks_count(struct ticks ticks)
{
	struct tick_count count = {0};
	for (size_t i = 0; i < ticks.count; i++)
		tick_count_add(&count, ticks.at[i]->ran_ns, tick_met_ns(ticks.at[i]));
	return count;
}

static inline uint64_t ticks_sleeps(struct ticks ticks)
{
	uint64_t sleeps = 0;
	for (size_t i = 0; i < ticks.count; i++)
		sleeps += ticks.at[i]->evidence.sleeps;
	return sleeps;
}
