/* The counters that PSAMP_EVENT asks for, and the perf events that sample them. */
#pragma once
#include <linux/perf_event.h>

#include "abi/counters.h"
#include "capture/perf/core_kinds.h"
#include "engine/event_status.h"

/* A hardware event takes one for each kind of core; page-faults takes two, for minor and major. */
enum { MAX_COUNTER_SOURCES = MAX_COUNTERS * MAX_CORE_KINDS };

struct chosen_counter {
	struct counter counter;
	struct event event;
	char note[NOTE_SIZE];
};

struct counter_source {
	struct chosen_counter *chosen;
	struct perf_event_attr attr;
	bool is_paced; /* we choose its period, thread by thread */
};

/* Only counters that work here have sources. */
extern struct counter_choice {
	struct chosen_counter counters[MAX_COUNTERS];
	struct counter_source sources[MAX_COUNTER_SOURCES];
	size_t counter_count, source_count;
} counter_choice;

/* Fills that in, and defines the events. Returns whether there is any source. */
bool counters_choose(void);

/*
 * Returns whether cycles were asked for and cannot be counted. The event for CPU time then takes
 * their name, and says so.
 */
bool counters_need_clock(struct event *clock);
