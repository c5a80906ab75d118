/* Pays a thread's debt of CPU time: with samples, or with a cause for having none. */
#pragma once
#include "engine/cpu/sampler.h"

/* What samples are written as; NULL if they are only passed to other engines. */
void debt_start(const struct event *event);

/* Charges thread->stack with one period of the perf event. */
void debt_charge_overflow(struct cpu_sampler *cpu, uint64_t time_ns);

/* Charges the interrupted stack with what this tick stands for, if it is a fair sample. */
void debt_charge_tick(struct cpu_sampler *cpu, const struct tick *tick, const ucontext_t *context,
		      uint64_t now_ns);

/* Settles ns without a stack. */
void debt_unplace(struct cpu_sampler *cpu, enum log_unplaced cause, uint64_t ns, uint64_t now_ns);

/* Gives up what the ticks to come cannot be expected to pay. The event's ring must be empty. */
void debt_review(struct cpu_sampler *cpu, uint64_t cpu_ns, uint64_t now_ns);

/* Settles all of it without a record, as for time outside the window. */
void debt_forget(struct cpu_sampler *cpu, uint64_t cpu_ns);

/* When the thread stops being sampled. cpu_ns is 0 if it is unknown. */
void debt_close(struct cpu_sampler *cpu, uint64_t cpu_ns);

/* Gives its cause to what ended threads have left, and no later one has taken. */
void debt_finish(void);

void debt_after_fork(void);
