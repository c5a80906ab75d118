#include "engine/cpu/debt.h"

#include "engine/engine.h"
#include "engine/host/timer_safety.h"
#include "engine/window.h"
#include "self/process.h"
#include "self/record.h"

enum {
	/* A tick pays this fraction of the debt beyond its own due, so that totals follow the
	   clock. */
	CATCH_UP = 8,
	CHANCE_TICKS = 16, /* the debt that chance alone can build up */
	MANY_SLEEPS = 8,
	WORTH_A_RECORD_NS = 20 * NS_PER_MS,
	ORPHANED_KEPT_NS = 250 * NS_PER_MS, /* enough for any run of bad luck in short threads */
};

static const struct event *cpu_event;

/* The time of threads that ended in debt, and what has been drawn from it. */
static _Atomic uint64_t orphaned_ns, drawn_ns;

void debt_start(const struct event *event)
{
	cpu_event = event;
}

static uint64_t debt_ns(const struct cpu_sampler *cpu, uint64_t cpu_ns)
{
	return cpu_ns - MIN(cpu_ns, cpu->settled_ns);
}

/* Adds ns to *rest_ns, and takes the whole periods out. */
static uint64_t settle(struct cpu_sampler *cpu, uint64_t *rest_ns, uint64_t ns)
{
	uint64_t period_ns = process_period_ns(), sum_ns = *rest_ns + ns;
	cpu->settled_ns += ns;
	*rest_ns = sum_ns % period_ns;
	return sum_ns / period_ns;
}

/* inherited is the part of the sample's weight that other threads used. */
static void write_sample(struct thread *thread, struct sample sample, uint64_t inherited)
{
	if (!sample.weight || !window_covers(sample.time_ns))
		return;
	if ((sample.event = cpu_event))
		record_sample(&thread->log, &sample, &thread->stack);
	engines_on_cpu_sample(thread, &sample, (sample.weight - inherited) * process_period_ns());
}

void debt_charge_overflow(struct cpu_sampler *cpu, uint64_t time_ns)
{
	if (cpu->surplus_ns >= cpu->period_ns) {
		cpu->surplus_ns -= cpu->period_ns;
		return;
	}
	uint64_t weight = settle(cpu, &cpu->user_ns, cpu->period_ns);
	write_sample(cpu->thread, (struct sample){.time_ns = time_ns, .weight = weight}, 0);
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
	cpu->settled_ns += ns;
	if (!window_covers(now_ns))
		return;
	ns = MIN(ns, now_ns - window_opened_ns()) + cpu->unplaced_ns[cause];
	if (ns < WORTH_A_RECORD_NS)
		cpu->unplaced_ns[cause] = ns;
	else
		write_unplaced(cpu, cause, ns, now_ns);
}

static uint64_t take_orphaned(uint64_t wanted_ns)
{
	uint64_t there = orphaned_ns;
	while (!atomic_compare_exchange_weak(&orphaned_ns, &there, there - MIN(wanted_ns, there))) {
	}
	return MIN(wanted_ns, there);
}

static void unplace_orphaned(uint64_t most_ns)
{
	uint64_t ns = take_orphaned(most_ns);
	if (ns && cpu_event && log_is_open())
		record_unplaced(NULL, window_latest_ns(clock_ns(CLOCK_MONOTONIC)),
				LOG_UNPLACED_THREAD_END, ns);
}

/*
 * Most threads that are shorter than a tick never see one. The few that do stand for the others:
 * their first sample weighs a whole tick, as far as ended threads have left time uncharged.
 */
static uint64_t inherited_periods(uint64_t age_ns)
{
	uint64_t drawn = take_orphaned(cpu_tick_ns() - MIN(age_ns, cpu_tick_ns()));
	uint64_t before = atomic_fetch_add(&drawn_ns, drawn);
	return (before + drawn) / process_period_ns() - before / process_period_ns();
}

/*
 * Ticks weigh alike. Weighing one by the time since the last would favour the end of each burst of
 * work. Only a thread that has not slept has no bursts, and there a busy scheduler hides many
 * ticks.
 */
static uint64_t due_ns(const struct tick *tick, uint64_t debt)
{
	uint64_t met_ns = tick->user_ns + tick->system_ns;
	uint64_t own_ns = tick->sleeps ? met_ns : MIN(tick->ran_ns, CHANCE_TICKS * met_ns);
	if (debt <= own_ns)
		return debt;
	/* After so many bursts, the debt says nothing of the place in one at which the tick fell.
	 */
	if (tick->sleeps >= MANY_SLEEPS)
		return own_ns + MIN((debt - own_ns) / 3, 2 * own_ns);
	return own_ns + MIN((debt - own_ns) / CATCH_UP, own_ns * 2 / 3);
}

static enum log_unplaced missed_by_ticks(const struct cpu_sampler *cpu)
{
	if (timer_safety() != TIMERS_SAFE && cpu_has_event(cpu))
		return LOG_UNPLACED_SYSTEM;
	if (!cpu->timer.exists)
		return timers_are_allowed() ? LOG_UNPLACED_NO_SAMPLER : LOG_UNPLACED_TIMER_OFF;
	return cpu_has_event(cpu) ? LOG_UNPLACED_LOCKSTEP_SYSTEM : LOG_UNPLACED_LOCKSTEP;
}

void debt_charge_tick(struct cpu_sampler *cpu, const struct tick *tick, const ucontext_t *context,
		      uint64_t now_ns)
{
	if (tick->unsampled_system_ns)
		debt_unplace(cpu, LOG_UNPLACED_SYSTEM,
			     MIN(tick->unsampled_system_ns, debt_ns(cpu, tick->cpu_ns)), now_ns);
	uint64_t debt = debt_ns(cpu, tick->cpu_ns), due = due_ns(tick, debt);
	if (cpu_has_event(cpu) && (tick->activity != LOG_IN_SYSTEM || tick->is_late))
		return;
	if (tick->is_late) {
		debt_unplace(cpu, LOG_UNPLACED_SIGNAL_BLOCKED, MIN(tick->ran_ns, debt), now_ns);
	} else if (tick->is_in_sleep) {
		debt_unplace(cpu, LOG_UNPLACED_BEFORE_SLEEP, due, now_ns);
	} else if (engines_break_at(cpu->thread, context)) {
		/* The kernel's work for a breakpoint would pass for a page fault. */
		debt_unplace(cpu, LOG_UNPLACED_RECORDER, due, now_ns);
	} else if (lockstep_verdict(&cpu->lockstep) == LOCKSTEP_PRESENT) {
		debt_unplace(cpu, cpu->last_cause = missed_by_ticks(cpu), debt, now_ns);
	} else {
		uint64_t inherited = cpu->awaits_first_tick ? inherited_periods(tick->cpu_ns) : 0;
		struct sample sample = {.time_ns = now_ns,
					.weight = settle(cpu, &cpu->tick_ns, due) + inherited,
					.activity = tick->activity,
					.cause = tick->cause};
		if (sample.weight)
			unwind_context(context, &cpu->thread->bounds, &cpu->thread->stack);
		write_sample(cpu->thread, sample, inherited);
	}
}

void debt_review(struct cpu_sampler *cpu, uint64_t cpu_ns, uint64_t now_ns)
{
	uint64_t spacing_ns = MAX(MAX(cpu->timer.interval_ns, cpu->period_ns), cpu_tick_ns());
	uint64_t most_ns = CHANCE_TICKS * cpu_tick_ns() + CATCH_UP * spacing_ns * 2 / 3;
	uint64_t debt = debt_ns(cpu, cpu_ns), span_ns = cpu_ns - cpu->reviewed_ns;
	/* An event's clock runs on while a hypervisor has taken the processor away. */
	cpu->surplus_ns = cpu->settled_ns - MIN(cpu->settled_ns, cpu_ns + cpu_tick_ns());
	cpu->reviewed_ns = cpu_ns;
	if (debt <= most_ns)
		return;
	/* A trickle in a thread that keeps its processor is the delivery of the timer's signals. */
	bool is_ours = cpu_has_event(cpu) && !cpu->switch_rate.has_slept &&
		       cpu->switch_rate.level == SWITCHES_RARELY && debt - most_ns < span_ns / 8;
	cpu->last_cause = is_ours ? LOG_UNPLACED_RECORDER : missed_by_ticks(cpu);
	debt_unplace(cpu, cpu->last_cause, debt - most_ns, now_ns);
}

void debt_forget(struct cpu_sampler *cpu, uint64_t cpu_ns)
{
	cpu->settled_ns = MAX(cpu->settled_ns, cpu_ns);
}

void debt_close(struct cpu_sampler *cpu, uint64_t cpu_ns)
{
	uint64_t debt = debt_ns(cpu, cpu_ns) + cpu->user_ns + cpu->tick_ns;
	/* Only a thread's last moments are of the kind that short threads stand for. */
	if (window_is_open() && (int)cpu->thread->log.tid != process.pid) {
		orphaned_ns += MIN(debt, cpu_tick_ns());
		debt -= MIN(debt, cpu_tick_ns());
	}
	if (orphaned_ns > ORPHANED_KEPT_NS + WORTH_A_RECORD_NS)
		unplace_orphaned(WORTH_A_RECORD_NS);
	/* A process that has no log yet is not given one for a few milliseconds. */
	if (!log_is_open() && debt < WORTH_A_RECORD_NS)
		return;
	uint64_t now_ns = window_latest_ns(clock_ns(CLOCK_MONOTONIC));
	enum log_unplaced last_cause = cpu->last_cause;
	if (last_cause == LOG_UNPLACED_THREAD_END && debt > CHANCE_TICKS * cpu_tick_ns() &&
	    (!cpu_has_event(cpu) || cpu->switch_rate.has_slept ||
	     switch_rate_was_high(&cpu->switch_rate)))
		last_cause = missed_by_ticks(cpu);
	if (window_is_open() && debt >= NS_PER_MS)
		debt_unplace(cpu, last_cause, debt, now_ns);
	for (enum log_unplaced cause = 0; cause < (enum log_unplaced)UNPLACED_CAUSES; cause++)
		write_unplaced(cpu, cause, cpu->unplaced_ns[cause], now_ns);
}

void debt_finish(void)
{
	unplace_orphaned(UINT64_MAX);
}

void debt_after_fork(void)
{
	orphaned_ns = drawn_ns = 0;
}
