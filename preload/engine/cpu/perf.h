/* Opens and closes a thread's perf events, and has the log's header say who has one. */
#pragma once
#include "engine/cpu/sampler.h"

/* The CPU time after which an alarm rings, and a thread is worth an event that samples. */
enum { ALARM_NS = 12 * NS_PER_MS };

/* Decides whether to try perf events at all. */
void cpu_perf_start(void);

bool cpu_perf_is_possible(void);

/*
 * Replaces the thread's events by those of source, with a period that differs a little each time.
 * The old ring must be empty. If that fails, the thread is left to its timer.
 */
bool cpu_perf_open(struct cpu_sampler *cpu, enum cpu_source source);

void cpu_perf_close(struct cpu_sampler *cpu);

/* Has the header say that a thread takes fewer samples because it switches often. */
void cpu_perf_note_switches(void);

/* Whether a new thread may have an alarm at once, although it may end before that rings. */
bool cpu_perf_can_afford_alarm(void);
void cpu_perf_note_wasted_alarm(void);

void cpu_perf_after_fork(void);
