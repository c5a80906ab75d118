/* The engine for CPU time. sampler.h says how it works. */
#include "engine/cpu/debt.h"
#include "engine/cpu/overflows.h"
#include "engine/cpu/perf.h"
#include "engine/cpu/source.h"
#include "engine/engine.h"
#include "engine/window.h"
#include "self/process.h"
#include "self/record.h"

enum {
	REVIEW_NS = 16 * NS_PER_MS, /* of CPU time */
	SHARE_UNIT = 1024,
	SHARE_TICKS = 32,      /* over which system_share is averaged */
	COUNTED_SIGNALS = 256, /* after which tick_count is halved */
	RESCUE_PAUSE_NS = 50 * NS_PER_MS,
	RESCUES_AT_ONCE = 8,
};

static struct event event = {.name = "cpu", .unit = LOG_UNIT_NS};

ENGINE_STATE(struct cpu_sampler, sampler_of)

static void observe_tick(struct cpu_sampler *cpu, const struct tick *tick)
{
	uint64_t tick_ns = cpu_tick_ns(), met_ns = tick->user_ns + tick->system_ns;
	uint64_t span_ns = MAX(met_ns, SHARE_TICKS * tick_ns);
	cpu->system_share =
		(cpu->system_share * (span_ns - met_ns) + SHARE_UNIT * tick->system_ns) / span_ns;
	struct tick_count *count = &cpu->tick_count;
	if (count->signals == COUNTED_SIGNALS)
		*count = (struct tick_count){count->ran_ns / 2, count->met_ns / 2,
					     count->signals / 2};
	tick_count_add(count, tick->ran_ns, met_ns);
}

/* Threads without an event cannot tell that the tick misses them, so the others look in turn. */
static void rescue_others(struct thread *own, uint64_t now_ns)
{
	static _Atomic uint64_t next_ns;
	static atomic_size_t next_index;
	if (now_ns < next_ns || !process.threaded || !cpu_perf_is_possible())
		return;
	next_ns = now_ns + RESCUE_PAUSE_NS;
	size_t index = next_index;
	struct thread *thread = NULL;
	for (int left = RESCUES_AT_ONCE; left && (thread = threads_next(&index));) {
		struct cpu_sampler *cpu = sampler_of(thread);
		if (thread == own || cpu->source != SOURCE_TIMER || !lock_try(&thread->lock))
			continue;
		if (thread->sampling && cpu->source == SOURCE_TIMER)
			source_rescue(cpu, thread_cpu_ns(thread->log.tid));
		lock_release(&thread->lock);
		left--;
	}
	next_index = thread ? index : 0;
}

static void review(struct cpu_sampler *cpu, uint64_t cpu_ns, uint64_t now_ns)
{
	cpu->sampled_ns = 0;
	if (cpu_ns - cpu->switch_rate.cpu_ns >= ALARM_NS - NS_PER_MS)
		switch_rate_update(&cpu->switch_rate, cpu_ns, process_period_ns());
	if (window_is_idle(now_ns))
		cpu_account_settle(&cpu->account, cpu_ns, 0);
	debt_review(cpu, cpu_ns, now_ns);
	bool was_slow = source_review(cpu, cpu_ns, now_ns);
	rescue_others(cpu->thread, now_ns);
	bool has_names_to_save = own_log.names.is_wanted && process.settings.save_names;
	if (!record_chores(now_ns) && !was_slow)
		return;
	threads_trim_work_stack(cpu->thread);
	/* An overflow in our own code would be counted twice. */
	overflows_charge(cpu, NULL, now_ns);
	uint64_t after_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	cpu->timer.expected_ns += after_ns - cpu_ns;
	debt_unplace_up_to(cpu,
			   has_names_to_save ? LOG_UNPLACED_SAVING_NAMES : LOG_UNPLACED_RECORDER,
			   after_ns - cpu_ns, after_ns, now_ns);
}

static void on_tick(struct cpu_sampler *cpu, const ucontext_t *context, uint64_t now_ns)
{
	struct tick tick = cpu_timer_read(&cpu->timer, context);
	bool is_first_of_thread = cpu->awaits_first_tick;
	observe_tick(cpu, &tick);
	/* Between brief windows sampling goes on, and the samples are dropped: that has no bias. */
	if (!window_is_idle(now_ns))
		debt_charge_tick(cpu, &tick, context, now_ns);
	cpu->awaits_first_tick = false;
	if (!is_first_of_thread &&
	    (!cpu_has_event(cpu) || tick.cpu_ns - cpu->reviewed_ns >= REVIEW_NS))
		review(cpu, tick.cpu_ns, now_ns);
}

static void on_signal(struct thread *thread, const siginfo_t *info, const ucontext_t *context,
		      uint64_t now_ns)
{
	struct cpu_sampler *cpu = sampler_of(thread);
	bool is_alarm = cpu->source == SOURCE_ALARM && info->si_code != SI_TIMER;
	overflows_charge(cpu, context, now_ns);
	if (info->si_code == SI_TIMER) {
		on_tick(cpu, context, now_ns);
		return;
	}
	cpu->overflows += is_alarm;
	/* The event has stopped itself. */
	if (info->si_code == POLL_HUP)
		cpu->stint = 0;
	bool has_left_batches = cpu->source == SOURCE_BATCHES && !cpu->history.streak;
	if (is_alarm || has_left_batches || cpu->sampled_ns >= REVIEW_NS ||
	    (cpu_has_event(cpu) && cpu->overflows >= cpu->stint))
		review(cpu, clock_ns(CLOCK_THREAD_CPUTIME_ID), now_ns);
}

static void thread_start(struct thread *thread)
{
	struct cpu_sampler *cpu = sampler_of(thread);
	*cpu = (struct cpu_sampler){
		.thread = thread,
		.system_share = SHARE_UNIT / 8,
		.evidence.sleeps = 1, /* its start begins a burst */
		.last_cause = LOG_UNPLACED_THREAD_END,
		/* A process's first sample is dear: one that ends within a period is spared it. */
		.awaits_first_tick = thread->is_new && (int)thread->log.tid != process.pid};
	source_begin(cpu);
	if (!thread->is_new)
		cpu->account.settled_ns = cpu->reviewed_ns =
			cpu_timer_read(&cpu->timer, NULL).cpu_ns;
}

static void thread_flush(struct thread *thread)
{
	overflows_charge(sampler_of(thread), NULL, clock_ns(CLOCK_MONOTONIC));
}

static void thread_stop(struct thread *thread)
{
	struct cpu_sampler *cpu = sampler_of(thread);
	if (cpu->source == SOURCE_ALARM && !cpu->overflows)
		cpu_perf_note_wasted_alarm();
	debt_close(cpu, thread_cpu_ns(thread->log.tid));
	cpu_timer_delete(&cpu->timer);
	cpu_perf_close(cpu);
}

/* A sample gets the label that its thread has when it is written, so batches must be earned anew.
 */
static bool label_changes(struct thread *thread)
{
	struct cpu_sampler *cpu = sampler_of(thread);
	cpu->history.streak = 0;
	atomic_signal_fence(memory_order_seq_cst);
	return cpu->source == SOURCE_BATCHES;
}

static void before_label(struct thread *thread)
{
	struct cpu_sampler *cpu = sampler_of(thread);
	if (cpu->source == SOURCE_BATCHES)
		cpu_perf_open(cpu, SOURCE_SIGNALS);
}

static void after_signal_limit(struct thread *thread)
{
	source_apply_quota(sampler_of(thread));
}

static void after_fork(struct thread *survivor)
{
	(void)survivor;
	debt_after_fork();
	cpu_perf_after_fork();
}

static bool start(void)
{
	enum cpu_need need = engines_need_cpu(&event);
	bool is_recorded = process_wants_event(event.name) || need & NEEDS_CPU_EVENT;
	if (!is_recorded && !need)
		return false;
	event.period = process_period_ns();
	sampler_of_reserve();
	debt_start(is_recorded ? &event : NULL);
	source_start(need & NEEDS_CPU_SAMPLES);
	return !is_recorded || definitions_add_event(&event);
}

const struct engine cpu_engine = {
	.start = start,
	.thread_start = thread_start,
	.on_signal = on_signal,
	.thread_flush = thread_flush,
	.thread_stop = thread_stop,
	.label_changes = label_changes,
	.before_label = before_label,
	.after_signal_limit = after_signal_limit,
	.after_fork = after_fork,
	.finish = debt_finish,
};
