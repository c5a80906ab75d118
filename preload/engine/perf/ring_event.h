/*
 * A perf event that both signals and writes a record at each overflow. All events share one signal,
 * so the ring says what happened and the signal only says when to look.
 */
#pragma once
#include "capture/perf/ring.h"
#include "engine/perf/perf_event.h"

struct ring_event {
	struct perf_mapping perf;
	struct perf_reader reader; /* up to where the ring ended at the latest look */
};

/* Returns what perf_map does. */
long ring_event_open(struct ring_event *ring, const struct perf_event_attr *attr, int tid,
		     size_t pages);

/* Likewise, for an event that is closed again before it has counted anything. */
long ring_event_try(const struct perf_event_attr *attr);

void ring_event_close(struct ring_event *ring);

/*
 * Returns whether there are new records. Those that our own handler causes from now on stay for the
 * signal that they raise.
 */
bool ring_event_look(struct ring_event *ring);

/* Steps through the records up to that look. Go on to the end. */
bool ring_event_next(struct ring_event *ring, struct perf_record *record);

static inline bool ring_event_is_at_last(const struct ring_event *ring)
{
	return ring->reader.tail >= ring->reader.head;
}

/* Why an event did not open, for people. */
const char *ring_event_refusal(long error);

struct stack;

/*
 * Makes a cut stack of one frame, for a record whose thread has moved on. Fails if the address is
 * in the recorder or in no file.
 */
bool stack_of_address(uint64_t runtime_addr, struct stack *stack);
