#include "engine/cpu/source.h"

#include "engine/cpu/batch.h"
#include "engine/cpu/debt.h"
#include "engine/cpu/perf.h"
#include "engine/host/signal_quota.h"
#include "engine/host/timer_safety.h"
#include "engine/window.h"
#include "self/process.h"
#include "self/record.h"

enum {
	AT_NEXT_TICK_NS = 20000,
	RETRY_NS = 2 * NS_PER_S,
	/* With less system time than this, in 1,024ths, the timer leaves most ticks out. */
	QUIET_FROM = 48,
	QUIET_UNTIL = 96,
	QUIET_TICKS = 8,
	UNMET_TICKS = 16,
	EVEN_SIGNALS = 16, /* before an even count of ticks is believed */
};

static bool timers_are_safe, ticks_are_steady;

void source_start(bool needs_steady_ticks)
{
	ticks_are_steady = needs_steady_ticks;
	timer_safety_start();
	timers_are_safe = timer_safety() == TIMERS_SAFE;
	cpu_perf_start();
}

static bool needs_event_throughout(void)
{
	return process.settings.engine == ENGINE_PERF || !timers_are_safe;
}

static bool ticks_suffice(const struct cpu_sampler *cpu)
{
	return cpu->tick_count.signals >= EVEN_SIGNALS && !tick_count_is_uneven(&cpu->tick_count);
}

static enum cpu_source best_source(const struct cpu_sampler *cpu, uint64_t cpu_ns, uint64_t now_ns)
{
	enum switch_level level =
		needs_event_throughout() ? SWITCHES_RARELY : cpu->switch_rate.level;
	if (!cpu_perf_is_possible() || cpu_ns < cpu->retry_ns ||
	    (level == SWITCHES_VERY_OFTEN && ticks_suffice(cpu)))
		return SOURCE_TIMER;
	if (window_is_idle(now_ns))
		return SOURCE_ALARM;
	if (!cpu_has_event(cpu) && cpu_ns < ALARM_NS - NS_PER_MS && !needs_event_throughout())
		return cpu->source;
	if (level != SWITCHES_RARELY)
		return SOURCE_SPARSE;
	/* An alarm that falls in the kernel is skipped, and only the timer then empties the ring.
	 */
	return timers_are_safe && batch_is_earned(&cpu->history) ? SOURCE_BATCHES : SOURCE_SIGNALS;
}

static uint64_t timer_interval_ns(const struct cpu_sampler *cpu)
{
	uint64_t period_ns = process_period_ns(),
		 quiet_ns = MAX(period_ns, QUIET_TICKS * cpu_tick_ns());
	/* gVisor polls the clock once an interval, so the signal can be that late. */
	if (process_is_in_gvisor())
		return MIN(period_ns, NS_PER_MS);
	bool was_quiet = cpu->timer.interval_ns == quiet_ns;
	bool is_quiet = cpu_has_event(cpu) && !ticks_are_steady &&
			cpu->system_share < (was_quiet ? QUIET_UNTIL : QUIET_FROM);
	return is_quiet ? quiet_ns : period_ns;
}

/* Where a timer cannot safely sample system time, an event leaves it nothing to do. */
static bool adjust_timer(struct cpu_sampler *cpu, uint64_t first_ns)
{
	uint64_t interval_ns = timer_interval_ns(cpu);
	if (!timers_are_safe && cpu->source != SOURCE_TIMER) {
		cpu_timer_delete(&cpu->timer);
		return true;
	}
	return (cpu->timer.exists && interval_ns == cpu->timer.interval_ns) ||
	       cpu_timer_set(&cpu->timer, cpu->thread->log.tid, first_ns ?: interval_ns,
			     interval_ns);
}

static void change_source(struct cpu_sampler *cpu, enum cpu_source source, uint64_t cpu_ns)
{
	if (!cpu_perf_open(cpu, source))
		cpu->retry_ns = cpu_ns + RETRY_NS;
}

/* The thread may never log its time: in a sandbox, no other can read its clock at the exit. */
static void note_no_sampler(void)
{
	if (own_log.header.flags & LOG_FLAG_NO_SAMPLER || !log_lock())
		return;
	log_add_flags(LOG_FLAG_NO_SAMPLER);
	log_unlock();
}

void source_begin(struct cpu_sampler *cpu)
{
	/* No tick may ever meet this thread, and nothing else would tell that it uses CPU. */
	if (cpu_perf_is_possible() && needs_event_throughout())
		change_source(cpu, SOURCE_SIGNALS, 0);
	else if (cpu_perf_is_possible() && cpu_perf_can_afford_alarm())
		change_source(cpu, SOURCE_ALARM, 0);
	if (cpu->source == SOURCE_TIMER)
		cpu->retry_ns = 0;
	if (!adjust_timer(cpu, cpu->awaits_first_tick ? AT_NEXT_TICK_NS : 0) &&
	    cpu->source == SOURCE_TIMER && cpu_perf_is_possible())
		change_source(cpu, SOURCE_ALARM, 0);
	if (cpu->source == SOURCE_TIMER && !cpu->timer.exists && timers_are_allowed())
		note_no_sampler();
}

bool source_review(struct cpu_sampler *cpu, uint64_t cpu_ns, uint64_t now_ns)
{
	enum cpu_source source = best_source(cpu, cpu_ns, now_ns);
	bool had_event = cpu_has_event(cpu), had_alarm = cpu->source == SOURCE_ALARM;
	bool changes =
		source != cpu->source || (source != SOURCE_TIMER && cpu->overflows >= cpu->stint);
	if (changes)
		change_source(cpu, source, cpu_ns);
	if (changes && cpu->switch_rate.level != SWITCHES_RARELY && !needs_event_throughout() &&
	    cpu_perf_is_possible())
		cpu_perf_note_switches();
	/* From here on the debt is taken for system time, but this is mostly user time. */
	if (!had_event && cpu_has_event(cpu)) {
		uint64_t debt_ns = cpu_account_debt(&cpu->account, cpu_ns);
		bool is_start = had_alarm && debt_ns < 2 * ALARM_NS;
		debt_unplace(cpu, is_start ? LOG_UNPLACED_THREAD_START : LOG_UNPLACED_LOCKSTEP,
			     debt_ns, now_ns);
	}
	adjust_timer(cpu, 0);
	return changes;
}

void source_rescue(struct cpu_sampler *cpu, uint64_t cpu_ns)
{
	uint64_t unmet_ns = UNMET_TICKS * MAX(cpu_tick_ns(), cpu->timer.interval_ns);
	if (cpu_ns < cpu->timer.cpu_ns + unmet_ns || cpu_ns < cpu->retry_ns)
		return;
	cpu->tick_count = (struct tick_count){0};
	change_source(cpu, SOURCE_ALARM, cpu_ns);
}

void source_apply_quota(struct cpu_sampler *cpu)
{
	if (signal_quota_is_exceeded())
		cpu_timer_delete(&cpu->timer);
	if (!cpu_perf_is_possible())
		cpu_perf_close(cpu);
	else if (cpu->stint > signal_quota_per_event() / 2)
		cpu->stint = 0;
}
