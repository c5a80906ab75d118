#include "psym/attach/young_threads.h"

#include <sys/param.h>
#include <unistd.h>

enum {
	/* Fewer young threads miss too little to matter. */
	LEAST_CROWD = 16,
	/* A child misses about half a period, which matters beside this many of its parent's. */
	PERIODS_PER_CHILD = 8,
	/* An event that nothing has inherited is renewed once it has counted this long. */
	MOST_RUN_NS = 8000000,
	/* Any other is due after this many of its own: a ring holds only some tens of samples. */
	MOST_OWN_PERIODS = 32,
};

/* What holds for one step. */
struct step {
	struct young_threads *young;
	struct tasks *tasks;
	bool is_crowded;
	size_t most_descriptors;
};

/* On each CPU, a thread's event holds back half a period on average. */
static bool is_young(const struct varied_events *varied, const struct traced_thread *thread)
{
	return time_account_ran_ns(&thread->account) <
	       2 * (varied->set->rings.count + 1) * varied->period_ns;
}

/* Each child that ends young adds to it, and the thread's own CPU time uses it up. */
static uint64_t credit_ns(const struct traced_thread *thread)
{
	uint64_t ran_ns = time_account_ran_ns(&thread->account);
	return thread->credited_ns - MIN(thread->credited_ns, ran_ns);
}

static uint64_t needed_credit_ns(const struct varied_events *varied)
{
	return varied->period_ns * PERIODS_PER_CHILD * LEAST_CROWD;
}

void young_threads_note_end(const struct young_threads *young, const struct tasks *tasks,
			    const struct traced_thread *thread)
{
	const struct varied_events *varied = &young->varied;
	struct traced_thread *parent = tasks_find_thread(tasks, thread->started_by);
	if (parent && is_young(varied, thread))
		parent->credited_ns = time_account_ran_ns(&parent->account) +
				      MIN(credit_ns(parent) + PERIODS_PER_CHILD * varied->period_ns,
					  2 * needed_credit_ns(varied));
}

uint64_t young_threads_patience_ns(const struct young_threads *young)
{
	uint64_t now_ns = perf_clock_ns(), patience_ns = UINT64_MAX;
	for (size_t i = 0; i < young->varied.events.count; i++) {
		const struct varied_event *event = young->varied.events.at[i];
		uint64_t due_ns = event->opened_ns + MOST_OWN_PERIODS * event->period_ns;
		if (event->is_for_children && event->descriptors.count && due_ns > now_ns)
			patience_ns = MIN(patience_ns, due_ns - now_ns);
	}
	return patience_ns;
}

/* Returns the new event, or NULL. */
static struct varied_event *open_if_needed(const struct step *step, struct traced_thread *thread)
{
	struct varied_events *varied = &step->young->varied;
	bool is_for_children = credit_ns(thread) >= needed_credit_ns(varied);
	bool is_needed = is_for_children || (step->is_crowded && is_young(varied, thread));
	if (!is_needed || !thread->process->image || thread->refuses_events ||
	    varied->descriptor_count + varied->set->events.count > step->most_descriptors)
		return NULL;
	struct period_draws *draws =
		is_for_children ? &thread->child_draws : &step->young->crowd_draws;
	struct varied_event *event = varied_event_open(
		varied, thread, period_draw(draws, varied->range, step->young->seed));
	if (!is_for_children)
		period_note_uses(draws, 1);
	if (event)
		event->is_for_children = is_for_children;
	thread->refuses_events = !event;
	return event;
}

static void renew_if_due(const struct step *step, struct varied_event *event)
{
	struct varied_events *varied = &step->young->varied;
	bool is_due = event->forks || event->has_owner_ended || event->ran_ns >= MOST_RUN_NS;
	if (!event->descriptors.count || !is_due)
		return;
	varied_event_close(varied, event);
	struct traced_thread *owner = tasks_find_thread(step->tasks, event->owner);
	if (!owner || owner->varied_id != event->first_id)
		return;
	if (event->is_for_children)
		period_note_uses(&owner->child_draws, MAX(event->forks, 1));
	struct varied_event *next = open_if_needed(step, owner);
	if (next)
		next->since_ns = event->since_ns;
}

static bool has_crowd(const struct varied_events *varied, struct tasks *tasks)
{
	size_t count = 0;
	FOR_EACH_IN(process, &tasks->processes, others)
	{
		FOR_EACH_IN(thread, &process->threads, siblings)
		if (is_young(varied, thread) && ++count == LEAST_CROWD)
			return true;
	}
	return false;
}

void young_threads_step(struct young_threads *young, struct tasks *tasks, uint64_t followed_ns)
{
	struct varied_events *varied = &young->varied;
	/* The other half of the descriptors is left for processes that are yet to come. */
	struct step step = {young, tasks, has_crowd(varied, tasks), (size_t)getdtablesize() / 2};
	varied_events_forget(varied, followed_ns);
	for (size_t i = 0, count = varied->events.count; i < count; i++)
		renew_if_due(&step, varied->events.at[i]);
	FOR_EACH_IN(process, &tasks->processes, others)
	{
		FOR_EACH_IN(thread, &process->threads, siblings)
		if (!varied_events_find(varied, thread->varied_id))
			open_if_needed(&step, thread);
	}
}
