/* Perf events that follow threads and all that they start, and write to one ring a processor. */
#pragma once
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

struct ring {
	int cpu, fd;
	struct perf_event_mmap_page *page;
	size_t size; /* of the data, which follow the first page */
};

typedef VECTOR(int) event_list;

struct ring_set {
	VECTOR(struct ring) rings;
	event_list events;
};

/* In place of an errno: the locked-memory limit allows no ring. */
enum { RING_NO_LOCKED_MEMORY = -2 };

/* Returns the descriptor, or -1 and sets errno. Sets the attribute's size and clock. */
int open_perf_event(struct perf_event_attr attr, pid_t tid, int cpu);

/* Now, on the clock of the events' timestamps: CLOCK_MONOTONIC outside any time namespace. */
uint64_t perf_clock_ns(void);

/* Call it once, before that. */
void perf_clock_start(void);

/* Maps the event ring->fd. Returns 0, an errno or RING_NO_LOCKED_MEMORY. */
int ring_map(struct ring *ring, size_t size);

/* Closes the event too. */
void ring_unmap(struct ring *ring);

/*
 * Maps the largest rings that the limits allow; sizes are powers of two. A ring wakes its reader at
 * each record, or else when it is half full. Returns as ring_map does.
 */
int ring_set_map(struct ring_set *set, size_t least, size_t most, bool wakes_at_each);

/* Opens the event for a thread on each ring's processor. Returns 0 or an errno. */
int events_open(event_list *events, const struct ring_set *set, struct perf_event_attr attr,
		pid_t tid);

/* Closes the events whose threads have ended, with all that they started. */
void events_prune(struct ring_set *set);

/* These reach what has inherited the events too, and leave in the rings what is there. */
void events_disable(const struct ring_set *set);
void events_close(event_list *events);

void ring_set_free(struct ring_set *set);

size_t online_cpu_count(void);
