/* The engine for page faults and the processor's counters. */
#include <sys/resource.h>

#include "base/sys.h"
#include "base/text.h"
#include "engine/counters/choice.h"
#include "engine/engine.h"
#include "engine/perf/ring_event.h"
#include "engine/window.h"
#include "self/process.h"
#include "self/record.h"

enum {
	EXACT_SAMPLES = 1024, /* of each thread, before its faults are thinned out */
	STAGE_SAMPLES = 64,
	TOTALS_PAUSE_NS = 100 * NS_PER_MS,
	LEAST_SHARED_NS = 10 * NS_PER_MS,
};

/*
 * The kernel's own search for a frequency gives a burst of faults weights that were never counted,
 * so we step through fixed periods. Primes keep out of step with the program's loops.
 */
static const uint16_t paces[] = {1, 3, 7, 13, 31, 61, 127, 251, 509, 1021, 2039, 4093, 8191};

/* One perf event in one thread. */
struct counter_sampler {
	struct ring_event ring;
	uint64_t stage_start_ns; /* when its pace was last judged */
	uint32_t stage_samples;
	uint32_t pace; /* for page faults by frequency: the index of its period */
};

ENGINE_STATE(struct counter_sampler[MAX_COUNTER_SOURCES], samplers_of)

static _Atomic uint64_t next_totals_ns;

static void degrade(struct chosen_counter *chosen, const char *text)
{
	event_set_status(&chosen->event, chosen->note, LOG_EVENT_DEGRADED, text);
}

/* Whatever these have beyond the samples was a fault in a system call, before our start or ours. */
static void write_totals(void)
{
	struct rusage usage;
	if (sys(SYS_getrusage, RUSAGE_SELF, &usage) < 0)
		return;
	for (size_t i = 0; i < counter_choice.counter_count; i++) {
		const struct chosen_counter *chosen = &counter_choice.counters[i];
		uint64_t bits = chosen->counter.config;
		if (chosen->counter.kind == COUNTER_FAULTS &&
		    chosen->event.status != LOG_EVENT_UNAVAILABLE)
			record_pair(LOG_TOTAL, chosen->event.id,
				    (bits & FAULTS_MINOR ? usage.ru_minflt : 0) +
					    (bits & FAULTS_MAJOR ? usage.ru_majflt : 0));
	}
}

/* Replaces the thread's event, unless the new one does not open. */
static long open_source(struct thread *thread, size_t index, unsigned pace)
{
	struct counter_sampler *sampler = &(*samplers_of(thread))[index];
	struct perf_event_attr attr = counter_choice.sources[index].attr;
	struct ring_event ring;
	if (counter_choice.sources[index].is_paced)
		attr.sample_period = paces[pace];
	long error = ring_event_open(&ring, &attr, thread->log.tid, 1);
	if (error)
		return error;
	ring_event_close(&sampler->ring);
	sampler->ring = ring;
	sampler->pace = pace;
	return 0;
}

static void keep_pace(struct thread *thread, size_t index, uint64_t now_ns)
{
	struct counter_sampler *sampler = &(*samplers_of(thread))[index];
	uint64_t allowed = (now_ns - sampler->stage_start_ns) / 1000 * process.settings.frequency /
			   (NS_PER_S / 1000);
	uint64_t taken = sampler->stage_samples;
	unsigned pace = sampler->pace;
	if (taken < (pace ? STAGE_SAMPLES : EXACT_SAMPLES) && allowed < EXACT_SAMPLES / 4)
		return;
	pace += taken > allowed && pace + 1 < COUNT_OF(paces);
	for (; pace && 4 * taken < allowed; taken *= 2)
		pace--;
	if (pace != sampler->pace)
		open_source(thread, index, pace);
	sampler->stage_start_ns = now_ns;
	sampler->stage_samples = 0;
}

/* A fault's signal arrives at the very instruction; a counter's may come a little later. */
static bool find_stack(struct thread *thread, const struct counter_source *source, bool is_last,
		       uint64_t pc, const ucontext_t *context)
{
	bool is_hosts = stack_of_address(pc, &thread->stack);
	bool is_late = source->chosen->counter.kind == COUNTER_HARDWARE && is_last;
	if (!context || !(arch_context_position(context).pc == pc || is_late))
		return is_hosts;
	unwind_context(context, &thread->bounds, &thread->stack);
	return is_hosts || !frame_module_id(thread->stack.frames[0]);
}

/* context is NULL unless the thread itself has been interrupted. */
static void drain(struct thread *thread, size_t index, const ucontext_t *context, uint64_t now_ns)
{
	const struct counter_source *source = &counter_choice.sources[index];
	struct counter_sampler *sampler = &(*samplers_of(thread))[index];
	for (struct perf_record record; ring_event_next(&sampler->ring, &record);) {
		struct sample sample = {.event = &source->chosen->event, .time_ns = now_ns};
		bool has_total = source->chosen->counter.kind == COUNTER_FAULTS;
		if (record.header.type == PERF_RECORD_LOST && !has_total)
			record_lost(LOG_LOST_KERNEL, perf_decode_lost(&record));
		if (record.header.type != PERF_RECORD_SAMPLE)
			continue;
		sampler->stage_samples++;
		sample.weight = source->attr.freq  ? perf_record_word(&record, 1)
				: source->is_paced ? paces[sampler->pace]
						   : 1;
		if (window_covers(now_ns) &&
		    find_stack(thread, source, ring_event_is_at_last(&sampler->ring),
			       perf_record_word(&record, 0), context))
			record_sample(&thread->log, &sample, &thread->stack);
	}
}

static bool look_at_rings(struct thread *thread)
{
	bool any = false;
	for (size_t i = 0; i < counter_choice.source_count; i++)
		any |= ring_event_look(&(*samplers_of(thread))[i].ring);
	return any;
}

static void on_signal(struct thread *thread, const siginfo_t *info, const ucontext_t *context,
		      uint64_t now_ns)
{
	(void)info;
	if (!look_at_rings(thread))
		return;
	for (size_t i = 0; i < counter_choice.source_count; i++) {
		uint32_t before = (*samplers_of(thread))[i].stage_samples;
		drain(thread, i, context, now_ns);
		if (counter_choice.sources[i].is_paced &&
		    (*samplers_of(thread))[i].stage_samples != before)
			keep_pace(thread, i, now_ns);
	}
	record_chores(now_ns);
	if (now_ns < next_totals_ns || !window_covers(now_ns))
		return;
	next_totals_ns = now_ns + TOTALS_PAUSE_NS;
	write_totals();
}

static void thread_start(struct thread *thread)
{
	char text[NOTE_SIZE];
	for (size_t i = 0; i < counter_choice.source_count; i++) {
		(*samplers_of(thread))[i] =
			(struct counter_sampler){.stage_start_ns = clock_ns(CLOCK_MONOTONIC)};
		long error = open_source(thread, i, 0);
		if (!error)
			continue;
		FORMAT(text, "some %s were not sampled: %s",
		       error == -ENOENT || error == -EINVAL ? "kinds of core" : "threads",
		       ring_event_refusal(error));
		degrade(counter_choice.sources[i].chosen, text);
	}
}

static void thread_flush(struct thread *thread)
{
	if (!look_at_rings(thread))
		return;
	for (size_t i = 0; i < counter_choice.source_count; i++)
		drain(thread, i, NULL, clock_ns(CLOCK_MONOTONIC));
}

/* Each of a counter's events runs only on its own kind of core. */
static bool was_often_without_counter(struct thread *thread, const struct chosen_counter *chosen)
{
	uint64_t enabled_ns = 0, running_ns = 0;
	for (size_t i = 0; i < counter_choice.source_count; i++) {
		const struct perf_event_mmap_page *page = (*samplers_of(thread))[i].ring.perf.page;
		if (!page || counter_choice.sources[i].chosen != chosen)
			continue;
		enabled_ns = MAX(enabled_ns, page->time_enabled);
		running_ns += page->time_running;
	}
	return enabled_ns > running_ns + MAX(LEAST_SHARED_NS, enabled_ns / 20);
}

static void thread_stop(struct thread *thread)
{
	for (size_t i = 0; i < counter_choice.counter_count; i++)
		if (was_often_without_counter(thread, &counter_choice.counters[i]))
			degrade(&counter_choice.counters[i],
				"a counter was free for it only part of the time, so its total is too low; ask for fewer events, and on a hybrid processor keep to the P-cores");
	for (size_t i = 0; i < counter_choice.source_count; i++)
		ring_event_close(&(*samplers_of(thread))[i].ring);
}

static enum cpu_need needs_cpu(struct event *cpu_event)
{
	return counters_need_clock(cpu_event) ? NEEDS_CPU_EVENT : 0;
}

static bool start(void)
{
	if (!counters_choose())
		return false;
	samplers_of_reserve();
	if (!own_log.header.engine)
		log_set_engine(LOG_ENGINE_PERF, LOG_REASON_NONE, 0);
	return true;
}

const struct engine counters_engine = {
	.needs_cpu = needs_cpu,
	.start = start,
	.thread_start = thread_start,
	.on_signal = on_signal,
	.thread_flush = thread_flush,
	.thread_stop = thread_stop,
	.finish = write_totals,
};
