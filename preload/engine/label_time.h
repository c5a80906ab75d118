/*
 * Counts for how long each label is set. A sample of time stands for more than the moment at which
 * it was taken, so the reader needs this to keep a label from getting the time of its neighbours.
 */
#pragma once
#include "engine/threads.h"

struct sample;

/* In the thread itself, just before its label changes. It takes no lock. */
void label_time_change(struct thread *thread);

/* In any thread. Logs a sample of CPU or wall time, after the time that its label has gained. */
void record_time_sample(struct thread *thread, const struct sample *sample,
			const struct stack *stack);
