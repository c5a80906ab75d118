/* Pays a thread's debt of CPU time: with samples, or with a cause for having none. */
#pragma once
#include "engine/cpu/sampler.h"

/* What samples are written as; NULL if they are only passed to other engines. */
void debt_start(const struct event *event);

/* Charges thread->stack with one period of the perf event. */
void debt_charge_overflow(struct cpu_sampler *cpu, uint64_t time_ns);

/* Logs the interrupted stack with the debt, and with the evidence by which the reader judges it. */
void debt_charge_tick(struct cpu_sampler *cpu, const struct tick *tick, const ucontext_t *context,
		      uint64_t now_ns);

/* Settles ns without a stack. */
void debt_unplace(struct cpu_sampler *cpu, enum log_unplaced cause, uint64_t ns, uint64_t now_ns);

/* The same for up to most_ns of the debt at cpu_ns. */
void debt_unplace_up_to(struct cpu_sampler *cpu, enum log_unplaced cause, uint64_t most_ns,
			uint64_t cpu_ns, uint64_t now_ns);

/* Logs more debt than chance explains as unplaced. The event's ring must be empty. */
void debt_review(struct cpu_sampler *cpu, uint64_t cpu_ns, uint64_t now_ns);

/* When the thread stops being sampled. cpu_ns is 0 if it is unknown. */
void debt_close(struct cpu_sampler *cpu, uint64_t cpu_ns);

/* Logs what ended threads have left. */
void debt_finish(void);

void debt_after_fork(void);
