/*
 * A ring holds only some tens of samples, and saving a large module's names takes longer than they
 * last. So a thread of its own empties any ring that fills up.
 */
#pragma once
#include <pthread.h>

#include "psym/attach/trace.h"

struct collector {
	const struct ring_set *set;
	const struct perf_event_attr *attr;
	pthread_t thread;
	pthread_mutex_t lock; /* guards the rings and pending */
	struct trace_batch pending;
	int stop_fd;
};

/* Returns 0 or an errno. The set's rings must not change until collector_stop. */
int collector_start(struct collector *collector, const struct ring_set *set,
		    const struct perf_event_attr *attr);

/* Replaces what the batch holds with all records up to now. */
void collector_take(struct collector *collector, struct trace_batch *batch);

void collector_stop(struct collector *collector);

/* As pthread_create, with all signals blocked in the new thread. */
int start_thread(pthread_t *thread, void *(*function)(void *), void *argument);
