/*
 * Samples without a signal each: the kernel copies registers and the top of the stack into a ring,
 * and the timer's signal unwinds them together. A thread earns this by a long run of samples that
 * would have fitted, and loses it with the first one that does not.
 */
#pragma once
#include "engine/perf/perf_event.h"
#include "self/own_target.h"

struct batch_history {
	uint64_t streak;
	uint64_t extent;     /* the largest of the streak */
	unsigned since_tick; /* samples */
	unsigned failures;
};

struct thread;

/* Notes a sample that came by signal. per_tick is how many are due between two ticks. */
void batch_observe(struct batch_history *history, const struct stack *stack, uint64_t per_tick);

/* If the thread has earned it, turns the request into one for a ring, and reserves its memory. */
bool batch_plan(struct batch_history *history, uint64_t per_tick, struct perf_request *request);

/* Gives back what batch_plan reserved. */
void batch_release(size_t ring_size);

/* Charges the samples in the thread's ring. Returns false if it should go back to signals. */
bool batch_drain(struct thread *thread);

void batch_after_fork(void);
