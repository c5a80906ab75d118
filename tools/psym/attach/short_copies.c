#include "psym/attach/short_copies.h"

#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	SHORT_COPY_BYTES = 8 << 10,
	/* Stacks that deepen slowly bring the long copies back before any is cut. */
	SHALLOW_BYTES = SHORT_COPY_BYTES / 4 * 3,
	/* A hundred times what can be cut in the one step before we notice. */
	FIRST_STREAK_NS = 2000000000,
	LEAST_STREAK = 100,
	OVERLAP_NS = 10000000,
	MOST_THREADS = 64,
};

struct short_copies short_copies_new(const struct ring_set *set, struct perf_event_attr attr)
{
	attr.sample_stack_user = MIN(attr.sample_stack_user, SHORT_COPY_BYTES);
	attr.exclude_callchain_user = 1;
	return (struct short_copies){
		.set = set, .attr = attr, .streak_time_ns = clock_ns(CLOCK_MONOTONIC)};
}

bool short_copies_admit(const struct short_copies *copies, struct traced_thread *thread,
			const struct trace *sample)
{
	bool wants_short = sample->time_ns >= copies->from_ns && sample->time_ns < copies->until_ns;
	if (sample->event >= copies->first_id && sample->event <= copies->last_id)
		return wants_short;
	return !wants_short && thread_takes_source(thread, sample->cpu, sample->event);
}

void short_copies_observe(struct short_copies *copies, uint64_t needed_bytes)
{
	if (needed_bytes <= SHALLOW_BYTES)
		copies->streak++;
	else
		short_copies_give_up(copies);
}

static void enter(struct short_copies *copies, enum copies_phase phase)
{
	copies->phase = phase;
	copies->phase_time_ns = clock_ns(CLOCK_MONOTONIC);
}

void short_copies_give_up(struct short_copies *copies)
{
	if (copies->phase == COPIES_SHORT) {
		events_enable(&copies->set->events);
		copies->until_ns = clock_ns(CLOCK_MONOTONIC);
	}
	if (copies->phase == COPIES_SHORT || copies->phase == COPIES_SHORTENING)
		enter(copies, COPIES_LENGTHENING);
	copies->streak = 0;
	copies->streak_time_ns = clock_ns(CLOCK_MONOTONIC);
}

static bool is_earned(const struct short_copies *copies, const struct tasks *tasks, uint64_t now_ns)
{
	uint64_t factor = UINT64_C(1) << 2 * MIN(copies->attempts, 8);
	uint64_t samples = MAX(LEAST_STREAK, FIRST_STREAK_NS / copies->attr.sample_period);
	return copies->streak >= factor * samples &&
	       now_ns - copies->streak_time_ns >= factor * FIRST_STREAK_NS &&
	       tasks->thread_count <= MOST_THREADS &&
	       4 * tasks->thread_count * copies->set->rings.count < (size_t)getdtablesize();
}

static bool open_events(struct short_copies *copies, struct tasks *tasks)
{
	FOR_EACH_IN(process, &tasks->processes, others)
	{
		FOR_EACH_IN(thread, &process->threads, siblings)
		{
			thread->account.added_sets++;
			if (events_open(&copies->events, copies->set, copies->attr, thread->tid))
				return false;
		}
	}
	return true;
}

static void begin(struct short_copies *copies, struct tasks *tasks)
{
	bool is_open = open_events(copies, tasks);
	const event_list *events = &copies->events;
	if (events->count) {
		ioctl(events->at[0], PERF_EVENT_IOC_ID, &copies->first_id);
		ioctl(events->at[events->count - 1], PERF_EVENT_IOC_ID, &copies->last_id);
	}
	copies->attempts++;
	enter(copies, COPIES_SHORTENING);
	if (!is_open)
		short_copies_give_up(copies);
}

void short_copies_step(struct short_copies *copies, struct tasks *tasks, bool knows_all)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	if (now_ns - copies->phase_time_ns < OVERLAP_NS)
		return;
	if (copies->phase == COPIES_LONG && knows_all && is_earned(copies, tasks, now_ns)) {
		begin(copies, tasks);
	} else if (copies->phase == COPIES_SHORTENING) {
		copies->from_ns = now_ns;
		copies->until_ns = UINT64_MAX;
		events_disable(&copies->set->events);
		enter(copies, COPIES_SHORT);
	} else if (copies->phase == COPIES_LENGTHENING) {
		/* A fork that was under way the first time may have copied a disabled event. */
		events_enable(&copies->set->events);
		events_close(&copies->events);
		enter(copies, COPIES_LONG);
	}
}
