/* Chooses where a thread's samples come from, and how often its timer fires. */
#pragma once
#include "engine/cpu/sampler.h"

/* With needs_steady_ticks, timers do not slow down in threads that have little system time. */
void source_start(bool needs_steady_ticks);

/* In the thread itself, when it starts being sampled. */
void source_begin(struct cpu_sampler *cpu);

/* In the thread itself, with an empty ring. Returns whether it opened or closed an event. */
bool source_review(struct cpu_sampler *cpu, uint64_t cpu_ns, uint64_t now_ns);

/* In any thread: gives this one an alarm if it has used CPU time that no tick has met. */
void source_rescue(struct cpu_sampler *cpu, uint64_t cpu_ns);

/* In any thread: gives up what no longer fits into our share of `ulimit -i`. */
void source_apply_quota(struct cpu_sampler *cpu);
