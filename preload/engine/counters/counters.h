/* The engine for page faults and the processor's counters. */
#pragma once
#include "abi/counters.h"
#include "capture/writer/definitions.h"
#include "engine/perf/ring_event.h"

/* page-faults takes two, for minor and for major faults. */
enum { MAX_COUNTER_SOURCES = MAX_COUNTERS + 1 };

/* One perf event in one thread. */
struct counter_sampler {
	struct ring_event ring;
	uint64_t stage_start_ns; /* when its pace was last judged */
	uint32_t stage_samples;
	uint32_t pace; /* for page faults by frequency: the index of its period */
};

extern const struct engine counters_engine;

/*
 * Returns whether cycles were asked for and cannot be counted. The event for CPU time then takes
 * their name, and says so.
 */
bool counters_need_clock(struct event *clock);
