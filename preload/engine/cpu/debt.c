#include "engine/cpu/debt.h"

#include "engine/engine.h"
#include "engine/host/timer_safety.h"
#include "engine/label_time.h"
#include "engine/window.h"
#include "self/process.h"
#include "self/record.h"

enum {
	CHANCE_SIGNALS = 16, /* by chance, a thread can run for so many without getting one */
	WORTH_A_RECORD_NS = 20 * NS_PER_MS,
};

static const struct event *cpu_event;

/* The last moments of threads that ended in too little debt for a record of their own. */
static _Atomic uint64_t thread_ends_ns;

void debt_start(const struct event *event)
{
	cpu_event = event;
}

static void write_sample(struct thread *thread, struct sample sample, uint64_t ran_ns)
{
	if ((sample.event = cpu_event))
		record_time_sample(thread, &sample, &thread->stack);
	engines_on_cpu_sample(thread, &sample, ran_ns);
}

void debt_charge_overflow(struct cpu_sampler *cpu, uint64_t time_ns)
{
	uint64_t weight = cpu_account_charge(&cpu->account, cpu->period_ns, process_period_ns());
	if (window_covers(time_ns))
		write_sample(cpu->thread, (struct sample){.time_ns = time_ns, .weight = weight},
			     weight * process_period_ns());
}

static void write_unplaced(struct cpu_sampler *cpu, enum log_unplaced cause, uint64_t ns,
			   uint64_t now_ns)
{
	cpu->unplaced_ns[cause] = 0;
	if (ns && cpu_event)
		record_unplaced(&cpu->thread->log, now_ns, cause, ns);
}

void debt_unplace(struct cpu_sampler *cpu, enum log_unplaced cause, uint64_t ns, uint64_t now_ns)
{
	cpu->account.settled_ns += ns;
	if (!window_covers(now_ns))
		return;
	ns = MIN(ns, now_ns - window_opened_ns()) + cpu->unplaced_ns[cause];
	if (ns < WORTH_A_RECORD_NS)
		cpu->unplaced_ns[cause] = ns;
	else
		write_unplaced(cpu, cause, ns, now_ns);
}

void debt_unplace_up_to(struct cpu_sampler *cpu, enum log_unplaced cause, uint64_t most_ns,
			uint64_t cpu_ns, uint64_t now_ns)
{
	debt_unplace(cpu, cause, MIN(most_ns, cpu_account_debt(&cpu->account, cpu_ns)), now_ns);
}

static enum log_unplaced missed_by_ticks(const struct cpu_sampler *cpu)
{
	if (timer_safety() != TIMERS_SAFE && cpu_has_event(cpu))
		return LOG_UNPLACED_SYSTEM;
	if (!cpu->timer.exists)
		return timers_are_allowed() ? LOG_UNPLACED_NO_SAMPLER : LOG_UNPLACED_TIMER_OFF;
	return cpu_has_event(cpu) ? LOG_UNPLACED_LOCKSTEP_SYSTEM : LOG_UNPLACED_LOCKSTEP;
}

/*
 * A brief window may cover one step of each burst, and the time before a tick depends on the step.
 * So a tick in the window gets the average of those that fell outside it since the previous one.
 */
static void write_tick(struct cpu_sampler *cpu, const struct tick *tick, const ucontext_t *context,
		       uint64_t now_ns)
{
	uint64_t tick_ns = cpu_tick_ns(),
		 ran_ns = cpu_account_settle(&cpu->account, tick->cpu_ns, 0);
	cpu->unlogged_ns += ran_ns;
	cpu->unlogged_signals++;
	if (!window_covers(now_ns))
		return;
	ran_ns = cpu->unlogged_ns / cpu->unlogged_signals;
	struct sample sample = {.time_ns = now_ns,
				.weight = (ran_ns + 500) / 1000,
				.activity = tick->activity,
				.cause = tick->cause,
				.tick = cpu->evidence};
	sample.tick.tick_us = tick_ns / 1000;
	sample.tick.met = MAX((tick->user_ns + tick->system_ns + tick_ns / 2) / tick_ns, 1);
	sample.tick.is_system_only = cpu_has_event(cpu);
	unwind_context(context, &cpu->thread->bounds, &cpu->thread->stack);
	write_sample(cpu->thread, sample, ran_ns);
	cpu->evidence = (struct tick_evidence){0};
	cpu->unlogged_ns = cpu->unlogged_signals = 0;
}

void debt_charge_tick(struct cpu_sampler *cpu, const struct tick *tick, const ucontext_t *context,
		      uint64_t now_ns)
{
	uint64_t met_ns = tick->user_ns + tick->system_ns;
	cpu->evidence.elapsed += tick->elapsed;
	cpu->evidence.sleeps += tick->sleeps;
	cpu->evidence.preemptions += tick->preemptions;
	debt_unplace_up_to(cpu, LOG_UNPLACED_SYSTEM, tick->unsampled_system_ns, tick->cpu_ns,
			   now_ns);
	if (cpu_has_event(cpu) && (tick->activity != LOG_IN_SYSTEM || tick->is_late))
		return;
	/* Another engine's work would pass for the program's page fault or system call. */
	if (engines_break_at(cpu->thread, context))
		debt_unplace_up_to(cpu, LOG_UNPLACED_RECORDER, tick->ran_ns, tick->cpu_ns, now_ns);
	else if (tick->is_late)
		debt_unplace_up_to(cpu,
				   process_is_in_gvisor() ? LOG_UNPLACED_LATE_SIGNAL
							  : LOG_UNPLACED_SIGNAL_BLOCKED,
				   tick->ran_ns, tick->cpu_ns, now_ns);
	else if (tick->is_in_sleep)
		debt_unplace_up_to(cpu, LOG_UNPLACED_LATE_SIGNAL, met_ns, tick->cpu_ns, now_ns);
	else
		write_tick(cpu, tick, context, now_ns);
}

static uint64_t chance_ns(const struct cpu_sampler *cpu)
{
	return CHANCE_SIGNALS * MAX(cpu->period_ns, cpu_tick_ns()) + cpu->timer.interval_ns;
}

void debt_review(struct cpu_sampler *cpu, uint64_t cpu_ns, uint64_t now_ns)
{
	uint64_t debt_ns = cpu_account_debt(&cpu->account, cpu_ns), most_ns = chance_ns(cpu);
	uint64_t span_ns = cpu_ns - cpu->reviewed_ns;
	cpu_account_limit(&cpu->account, cpu_ns, cpu_tick_ns() + cpu->period_ns);
	cpu->reviewed_ns = cpu_ns;
	if (debt_ns <= most_ns)
		return;
	/* A small, steady deficit in a thread that keeps its CPU is our own signal overhead. */
	bool is_ours = cpu_has_event(cpu) && !cpu->switch_rate.has_slept &&
		       cpu->switch_rate.level == SWITCHES_RARELY && debt_ns - most_ns < span_ns / 8;
	cpu->last_cause = is_ours ? LOG_UNPLACED_RECORDER : missed_by_ticks(cpu);
	debt_unplace(cpu, cpu->last_cause, debt_ns - most_ns, now_ns);
}

void debt_finish(void)
{
	uint64_t ns = atomic_exchange(&thread_ends_ns, 0);
	if (ns && cpu_event && log_is_open())
		record_unplaced(NULL, window_latest_ns(clock_ns(CLOCK_MONOTONIC)),
				LOG_UNPLACED_THREAD_ENDS, ns);
}

void debt_close(struct cpu_sampler *cpu, uint64_t cpu_ns)
{
	uint64_t debt_ns = cpu_account_debt(&cpu->account, cpu_ns) + cpu->account.rest_ns;
	if (!window_is_open())
		debt_ns = 0;
	if (debt_ns < cpu_tick_ns() && (int)cpu->thread->log.tid != process.pid) {
		thread_ends_ns += debt_ns;
		if (thread_ends_ns >= WORTH_A_RECORD_NS && log_is_open())
			debt_finish();
		debt_ns = 0;
	}
	/* A process that has no log yet is not given one for a few milliseconds. */
	if (!log_is_open() && debt_ns < WORTH_A_RECORD_NS)
		return;
	uint64_t now_ns = window_latest_ns(clock_ns(CLOCK_MONOTONIC));
	enum log_unplaced cause = cpu->last_cause;
	if (cause == LOG_UNPLACED_THREAD_END && debt_ns > CHANCE_SIGNALS * cpu_tick_ns() &&
	    (!cpu_has_event(cpu) || cpu->switch_rate.has_slept ||
	     switch_rate_was_high(&cpu->switch_rate)))
		cause = missed_by_ticks(cpu);
	if (debt_ns >= NS_PER_MS)
		debt_unplace(cpu, cause, debt_ns, now_ns);
	for (cause = 0; cause < (enum log_unplaced)UNPLACED_CAUSES; cause++)
		write_unplaced(cpu, cause, cpu->unplaced_ns[cause], now_ns);
}

void debt_after_fork(void)
{
	thread_ends_ns = 0;
}
