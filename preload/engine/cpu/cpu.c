#include "engine/cpu/cpu.h"

#include "base/sys.h"
#include "engine/cpu/perf.h"
#include "engine/engine.h"
#include "engine/wall/wall.h"
#include "engine/window.h"
#include "self/process.h"
#include "self/record.h"

enum {
	AT_NEXT_TICK_NS = 20000,
	LEAST_SYSTEM_INTERVAL_NS = 3 * NS_PER_MS,
	/* A machine's first event waits some 10 ms for the kernel: spare short processes. */
	LEAST_AGE_FOR_PERF_NS = 12 * NS_PER_MS,
	PERF_RETRY_TICKS = 500,
	DEBT_INTERVALS = 4, /* how much debt may wait for a tick in the kernel */
};

static struct event event = {.name = "cpu", .unit = LOG_UNIT_NS};
static bool is_wanted; /* if not, it runs for the sake of wall time */
static bool timers_are_safe;

/* The time of threads that ended with debts, and what has been drawn from it but not charged. */
static _Atomic uint64_t orphaned_ns, drawn_ns;

static void charge(struct thread *thread, uint64_t time_ns, uint64_t weight, uint64_t inherited,
		   const struct tick *tick)
{
	struct sample sample = {.event = &event,
				.time_ns = time_ns,
				.weight = weight + inherited,
				.activity = tick->activity,
				.cause = tick->cause};
	thread->cpu.charged_ns += weight * event.period;
	if (!window_covers(time_ns))
		return;
	if (is_wanted)
		record_sample(&thread->log, &sample, &thread->stack);
	wall_share_sample(thread, time_ns, weight * event.period, tick);
}

void cpu_charge_period(struct thread *thread, uint64_t time_ns)
{
	if (thread->cpu.surplus)
		thread->cpu.surplus--;
	else
		charge(thread, time_ns, 1, 0, &(struct tick){.activity = LOG_IN_USER});
}

/* The time between two of the timer's signals in a thread that runs without pause. */
static uint64_t spacing_ns(const struct cpu_sampler *cpu)
{
	return MAX(cpu->timer.interval_ns, cpu_tick_ns());
}

static uint64_t samples_per_tick(const struct cpu_sampler *cpu)
{
	return (spacing_ns(cpu) + event.period - 1) / event.period;
}

/*
 * Most threads that are shorter than a tick never see one. The few that do stand for the others:
 * their first sample weighs a whole tick, as far as ended threads have left time uncharged.
 */
static uint64_t inherited_periods(uint64_t age_ns)
{
	uint64_t wanted = cpu_tick_ns() - MIN(age_ns, cpu_tick_ns()), there = orphaned_ns;
	while (!atomic_compare_exchange_weak(&orphaned_ns, &there, there - MIN(wanted, there))) {
	}
	uint64_t drawn = MIN(wanted, there), before = atomic_fetch_add(&drawn_ns, drawn);
	return (before + drawn) / event.period - before / event.period;
}

/* How much of the debt belongs to the stack of this tick. */
static int64_t due_ns(struct cpu_sampler *cpu, const struct tick *tick, uint64_t now_ns)
{
	int64_t debt = tick->clock_ns - cpu->charged_ns, spacing = spacing_ns(cpu);
	/* Time before the window opened, or with our signal blocked, was spent who knows where. */
	int64_t most = now_ns - window_opened_ns() + (DEBT_INTERVALS + 1) * spacing;
	if (!cpu->perf.ring_size && tick->user_growth_ns > spacing + 2 * cpu_tick_ns())
		most = MIN(most, spacing);
	if (debt > most) {
		cpu->charged_ns += debt - most;
		debt = most;
	}
	if (!cpu->perf.page)
		return debt;
	cpu->surplus = debt < -spacing ? (-debt - spacing) / event.period : 0;
	int64_t overdue = debt - DEBT_INTERVALS * spacing;
	int64_t in_system = 2 * MAX((int64_t)tick->system_growth_ns, spacing);
	return tick->activity == LOG_IN_SYSTEM ? MAX(MIN(debt, in_system), overdue) : overdue;
}

/* Moves the thread from the timer to perf events and on to batches. Returns whether it tried. */
static bool choose_source(struct thread *thread, uint64_t clock_ns, bool batch_went_well)
{
	struct cpu_sampler *cpu = &thread->cpu;
	bool is_restless = process.settings.engine == ENGINE_AUTO && cpu_perf_is_possible() &&
			   switch_rate_is_high(&cpu->switch_rate, clock_ns, event.period);
	if (is_restless) {
		bool had_event = cpu->perf.page;
		cpu_perf_give_up(thread);
		if (had_event)
			cpu_timer_set(&cpu->timer, thread->log.tid, event.period, event.period);
		return had_event;
	}
	if (!cpu->perf.page && clock_ns < LEAST_AGE_FOR_PERF_NS)
		return false;
	if (cpu->perf.page && batch_went_well)
		return !cpu->perf.ring_size &&
		       cpu_perf_try_batches(thread, event.period, samples_per_tick(cpu));
	if (!cpu->perf.page && (!cpu_perf_is_possible() || (cpu->perf_delay && cpu->perf_delay--)))
		return false;
	bool opened = cpu_perf_open(thread, event.period);
	uint64_t interval_ns = opened ? MAX(event.period, LEAST_SYSTEM_INTERVAL_NS) : event.period;
	cpu->perf_delay = opened ? 0 : PERF_RETRY_TICKS;
	if (interval_ns != cpu->timer.interval_ns)
		cpu_timer_set(&cpu->timer, thread->log.tid, interval_ns, interval_ns);
	return true;
}

static void on_tick(struct thread *thread, const ucontext_t *context, uint64_t now_ns)
{
	struct cpu_sampler *cpu = &thread->cpu;
	struct tick tick = cpu_timer_read(&cpu->timer, context);
	bool batch_went_well = batch_drain(thread), was_unsampled = cpu->is_unsampled;
	cpu->is_unsampled = false;
	/* Between brief windows sampling goes on and charge drops the samples: that has no bias. */
	if (window_is_idle(now_ns)) {
		cpu->charged_ns = tick.clock_ns - (tick.clock_ns - cpu->charged_ns) % event.period;
		cpu_perf_close(thread);
		return;
	}
	int64_t due = due_ns(cpu, &tick, now_ns);
	/* The kernel's work for a breakpoint is ours, and would pass for a page fault. */
	if (due > 0 && probes_break_at(thread, context)) {
		cpu->charged_ns += due;
		due = 0;
	}
	uint64_t inherited = was_unsampled ? inherited_periods(tick.clock_ns) : 0;
	uint64_t weight = MAX(due, 0) / event.period;
	if (weight || inherited) {
		unwind_context(context, &thread->bounds, &thread->stack);
		charge(thread, now_ns, weight, inherited, &tick);
	}
	bool changed = !was_unsampled && choose_source(thread, tick.clock_ns, batch_went_well);
	/* Slow work of our own is no debt of the host's code. */
	if (record_chores(now_ns) || changed) {
		threads_trim_work_stack(thread);
		cpu->charged_ns += cpu_timer_read(&cpu->timer, NULL).clock_ns - tick.clock_ns;
	}
}

static void on_signal(struct thread *thread, const siginfo_t *info, const ucontext_t *context,
		      uint64_t now_ns)
{
	struct cpu_sampler *cpu = &thread->cpu;
	if (info->si_code == SI_TIMER) {
		on_tick(thread, context, now_ns);
	} else if (cpu->perf.page && !cpu->perf.ring_size && !thread->signal_is_claimed &&
		   !window_is_idle(now_ns)) {
		unwind_context(context, &thread->bounds, &thread->stack);
		cpu_charge_period(thread, now_ns);
		batch_observe(&cpu->history, &thread->stack, samples_per_tick(cpu));
		if (!cpu->timer.exists)
			record_chores(now_ns);
	}
}

static void thread_start(struct thread *thread)
{
	struct cpu_sampler *cpu = &thread->cpu;
	*cpu = (struct cpu_sampler){0};
	if (!thread->is_new)
		cpu->charged_ns = cpu_timer_read(&cpu->timer, NULL).clock_ns;
	bool at_once = process.settings.engine == ENGINE_PERF || !timers_are_safe;
	if (at_once && cpu_perf_open(thread, event.period) && !timers_are_safe)
		return;
	/* A process's first sample is dear: one that ends within a period is spared it. */
	cpu->is_unsampled = thread->is_new && (int)thread->log.tid != process.pid;
	uint64_t interval_ns = MAX(event.period, cpu->perf.page ? LEAST_SYSTEM_INTERVAL_NS : 0);
	if (!cpu_timer_set(&cpu->timer, thread->log.tid,
			   cpu->is_unsampled ? AT_NEXT_TICK_NS : interval_ns, interval_ns) &&
	    !cpu->perf.page)
		cpu_perf_open(thread, event.period);
}

static void thread_flush(struct thread *thread)
{
	batch_drain(thread);
}

static void thread_stop(struct thread *thread)
{
	struct cpu_sampler *cpu = &thread->cpu;
	cpu_timer_delete(&cpu->timer);
	cpu_perf_close(thread);
	int64_t debt = thread == current_thread && (int)thread->log.tid != process.pid
			       ? clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu->charged_ns
			       : 0;
	/* Only a thread's last moments are of the kind that short threads stand for. */
	if (debt > 0 && window_is_open())
		orphaned_ns += MIN((uint64_t)debt, cpu_tick_ns());
}

static void after_fork(struct thread *survivor)
{
	(void)survivor;
	orphaned_ns = drawn_ns = 0;
	cpu_perf_after_fork();
}

static bool start(void)
{
	is_wanted = process_wants_event(event.name) || counters_need_clock(&event);
	if (!is_wanted && !wall_is_wanted())
		return false;
	event.period = process_period_ns();
	timers_are_safe = cpu_timers_are_safe();
	if (!timers_are_safe)
		log_header.flags |= LOG_FLAG_OLD_TIMERS;
	cpu_perf_start();
	return !is_wanted || definitions_add_event(&event);
}

const struct engine cpu_engine = {
	.start = start,
	.thread_start = thread_start,
	.on_signal = on_signal,
	.thread_flush = thread_flush,
	.thread_stop = thread_stop,
	.after_fork = after_fork,
};
