/* Turns the records of a thread's perf event into samples. */
#pragma once
#include "engine/cpu/sampler.h"

/* Empties the ring. context is NULL unless a signal has interrupted the thread itself. */
void overflows_charge(struct cpu_sampler *cpu, const ucontext_t *context, uint64_t now_ns);
