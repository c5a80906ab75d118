/*
 * Samples without a signal each: the kernel copies registers and the top of the stack into a ring,
 * and one signal unwinds many. A thread gets this after a long run of samples that would have
 * fitted, and loses it with the first one that does not.
 */
#pragma once
#include "engine/cpu/sampler.h"

/* Notes a sample that came by signal. */
void batch_observe(struct batch_history *history, const struct stack *stack);

bool batch_is_earned(const struct batch_history *history);

/* After a sample that did not fit: the run must be four times as long from now on. */
void batch_note_failure(struct batch_history *history);

/*
 * Turns samples into a request for stack copies and reserves its ring, and sets the period of the
 * alarm that has the ring read. Fails if the process has used up its share of locked memory.
 */
bool batch_plan(const struct batch_history *history, struct perf_request *samples,
		struct perf_event_attr *alarm);

/* Gives back what batch_plan reserved. */
void batch_release(size_t ring_size);

void batch_after_fork(void);
