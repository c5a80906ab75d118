/* The perf event that samples a thread's user time, and the header's word on who has one. */
#pragma once
#include "engine/threads.h"

/* Decides whether to try perf events at all. */
void cpu_perf_start(void);

bool cpu_perf_is_possible(void);

/* Gives the thread an event that signals, in place of any other. */
bool cpu_perf_open(struct thread *thread, uint64_t period_ns);

/* Replaces it by one with a ring, if the thread has earned that. */
bool cpu_perf_try_batches(struct thread *thread, uint64_t period_ns, uint64_t per_tick);

void cpu_perf_close(struct thread *thread);

/* Does without one because the thread switches too often, and has the header say so. */
void cpu_perf_give_up(struct thread *thread);

void cpu_perf_after_fork(void);
