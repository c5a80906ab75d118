#include "engine/cpu/perf.h"

#include "base/sandbox.h"
#include "base/text.h"
#include "engine/cpu/batch.h"
#include "engine/host/signal_quota.h"
#include "self/process.h"
#include "self/record.h"

enum {
	/* An event lasts for twice as many overflows as the thread has had, within these bounds. */
	LEAST_STINT = 64,
	MOST_STINT = 4096,
	LEAST_QUOTA = 8,
	MOST_IDLE_ALARMS = 256, /* each holds a page of locked memory */
	/* Opening one takes some 0.1 ms, so threads that never use theirs cost 1% at most. */
	PAUSE_PER_WASTED_ALARM_NS = 10 * NS_PER_MS,
	WASTED_ALARMS_AT_ONCE = 16,
};

static atomic_bool is_possible, any_thread_had_it, some_switch_often;
static _Atomic long failure;
static atomic_uint idle_alarms;
static _Atomic uint64_t waste_paid_ns;

static bool is_lasting(long error)
{
	return error != PERF_NO_LOCKED_MEMORY && error != PERF_TASK_LIMIT && error != -EMFILE &&
	       error != -ENFILE && error != -ENOMEM && error != -EAGAIN && error != -EINTR &&
	       error != -ESRCH;
}

static enum log_engine_reason reason(void)
{
	bool filtered = process.inherited_filter || sandbox_is_active;
	if (process.settings.engine == ENGINE_TIMER)
		return LOG_REASON_REQUESTED;
	if (failure == PERF_NO_LOCKED_MEMORY)
		return LOG_REASON_LOCKED_MEMORY;
	if (failure == PERF_TASK_LIMIT)
		return LOG_REASON_TASK_LIMIT;
	if (failure == PERF_NO_THREAD)
		return LOG_REASON_NO_THREAD;
	/* EACCES is how perf_event_paranoid answers. */
	if (failure)
		return filtered && failure != -EACCES ? LOG_REASON_SECCOMP : LOG_REASON_REFUSED;
	return some_switch_often ? LOG_REASON_SWITCHES : LOG_REASON_NONE;
}

static void update_header(void)
{
	bool has_perf = any_thread_had_it || (is_possible && !failure);
	if (!log_lock())
		return;
	log_set_engine(has_perf ? LOG_ENGINE_PERF : LOG_ENGINE_TIMER, reason(),
		       failure <= PERF_NO_THREAD ? 0 : -failure);
	log_unlock();
}

static void note_failure(long error)
{
	is_possible = is_possible && !is_lasting(error);
	failure = error;
	update_header();
}

void cpu_perf_start(void)
{
	is_possible = process.settings.engine != ENGINE_TIMER;
	long error = is_possible ? perf_is_refused() : 0;
	if (error)
		note_failure(error);
	else
		update_header();
}

bool cpu_perf_is_possible(void)
{
	return is_possible && signal_quota_per_event() >= LEAST_QUOTA;
}

/*
 * Work of a fixed length can resonate with a fixed period. One that is 0.5% to 3% longer drifts
 * through such work within a stint, and leaves no sample that is rounded down to nothing.
 */
static uint64_t varied_period_ns(const struct cpu_sampler *cpu, enum cpu_source source)
{
	uint64_t period_ns = process_period_ns() << cpu->throttles;
	uint64_t random = hash_mix(process.random ^ cpu->thread->log.tid, cpu->account.settled_ns);
	if (source == SOURCE_SPARSE)
		period_ns = MAX(period_ns, cpu_tick_ns() * 9 / 8);
	return period_ns + period_ns * (5000 + random % 25000) / 1000000;
}

static struct perf_request request_for(const struct cpu_sampler *cpu, uint64_t period_ns)
{
	return (struct perf_request){.attr = {.type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_TASK_CLOCK,
					      .sample_period = period_ns,
					      .use_clockid = 1,
					      .clockid = CLOCK_MONOTONIC},
				     .tid = cpu->thread->log.tid,
				     .signals = true,
				     .most_signals = 2 * cpu->stint};
}

static long open_events(struct cpu_sampler *cpu, enum cpu_source source)
{
	struct perf_request samples = request_for(cpu, cpu->period_ns);
	struct perf_request alarm = request_for(cpu, ALARM_NS);
	if (source == SOURCE_ALARM)
		return perf_map(&alarm, &cpu->alarm);
	samples.ring_size = process.page_size;
	samples.attr.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER;
	samples.attr.sample_regs_user = arch.perf_register_mask;
	if (source != SOURCE_BATCHES)
		return perf_map(&samples, &cpu->samples);
	if (!batch_plan(&cpu->history, &samples, &alarm.attr))
		return -ENOMEM;
	long error = perf_map(&samples, &cpu->samples);
	if (error)
		batch_release(samples.ring_size);
	return error ?: perf_map(&alarm, &cpu->alarm);
}

bool cpu_perf_open(struct cpu_sampler *cpu, enum cpu_source source)
{
	cpu_perf_close(cpu);
	if (source == SOURCE_TIMER)
		return true;
	cpu->period_ns = source == SOURCE_ALARM ? ALARM_NS : varied_period_ns(cpu, source);
	uint64_t stint =
		MIN(MAX(2 * cpu->account.settled_ns / cpu->period_ns, LEAST_STINT), MOST_STINT);
	cpu->stint = MIN(stint, signal_quota_per_event() / 2);
	cpu->source = source;
	idle_alarms += source == SOURCE_ALARM;
	long error = open_events(cpu, source);
	if (!error) {
		if (source != SOURCE_ALARM && !atomic_exchange(&any_thread_had_it, true) && failure)
			update_header();
		return true;
	}
	if (source == SOURCE_BATCHES) {
		cpu->history.failures++;
		return cpu_perf_open(cpu, SOURCE_SIGNALS);
	}
	cpu_perf_close(cpu);
	note_failure(error);
	return false;
}

void cpu_perf_close(struct cpu_sampler *cpu)
{
	if (cpu->source == SOURCE_BATCHES)
		batch_release(cpu->samples.ring_size);
	idle_alarms -= cpu->source == SOURCE_ALARM;
	perf_unmap(&cpu->samples);
	perf_unmap(&cpu->alarm);
	cpu->source = SOURCE_TIMER;
	cpu->period_ns = cpu->overflows = 0;
}

void cpu_perf_note_switches(void)
{
	if (!some_switch_often && !atomic_exchange(&some_switch_often, true))
		update_header();
}

bool cpu_perf_can_afford_alarm(void)
{
	return idle_alarms < MOST_IDLE_ALARMS &&
	       waste_paid_ns < clock_ns(CLOCK_MONOTONIC) +
				       WASTED_ALARMS_AT_ONCE * PAUSE_PER_WASTED_ALARM_NS;
}

void cpu_perf_note_wasted_alarm(void)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	waste_paid_ns = MAX(waste_paid_ns, now_ns) + PAUSE_PER_WASTED_ALARM_NS;
}

void cpu_perf_after_fork(void)
{
	batch_after_fork();
	any_thread_had_it = some_switch_often = false;
	waste_paid_ns = 0;
	idle_alarms = 0;
	update_header();
}
