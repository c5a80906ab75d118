#include "psym/attach/varied_events.h"

#include <sys/ioctl.h>
#include <sys/param.h>

struct varied_events varied_events_new(const struct ring_set *set, struct perf_event_attr attr)
{
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = 0;
	return (struct varied_events){.set = set,
				      .attr = attr,
				      .period_ns = attr.sample_period,
				      .range = period_range_for(attr.sample_period)};
}

struct varied_event *varied_event_open(struct varied_events *all, struct traced_thread *thread,
				       uint64_t period_ns)
{
	uint64_t now_ns = perf_clock_ns();
	event_list opened = {0};
	all->attr.sample_period = period_ns;
	bool has_failed = events_open(&opened, all->set, all->attr, thread->tid);
	if (!opened.count)
		return NULL;
	struct varied_event *event = xmalloc(sizeof *event);
	*event = (struct varied_event){.descriptors = opened,
				       .owner = thread->tid,
				       .period_ns = period_ns,
				       .opened_ns = now_ns,
				       .closed_ns = UINT64_MAX,
				       .since_ns = now_ns};
	ioctl(opened.at[0], PERF_EVENT_IOC_ID, &event->first_id);
	ioctl(opened.at[opened.count - 1], PERF_EVENT_IOC_ID, &event->last_id);
	all->descriptor_count += opened.count;
	*vector_add(&all->events) = event;
	thread->varied_id = event->first_id;
	/* It stays listed, for what it may have written meanwhile. */
	if (has_failed)
		varied_event_close(all, event);
	return has_failed ? NULL : event;
}

void varied_event_close(struct varied_events *all, struct varied_event *event)
{
	all->descriptor_count -= event->descriptors.count;
	events_close(&event->descriptors);
	event->closed_ns = MIN(event->closed_ns, perf_clock_ns());
}

void varied_events_close(struct varied_events *all)
{
	for (size_t i = 0; i < all->events.count; i++)
		varied_event_close(all, all->events.at[i]);
}

void varied_events_forget(struct varied_events *all, uint64_t followed_ns)
{
	size_t count = 0;
	for (size_t i = 0; i < all->events.count; i++) {
		struct varied_event *event = all->events.at[i];
		if (event->closed_ns >= followed_ns) {
			all->events.at[count++] = event;
			continue;
		}
		intmap_free(&event->copy_by_stream);
		vector_free(&event->copies);
		free(event);
	}
	all->events.count = count;
}

void varied_events_free(struct varied_events *all)
{
	varied_events_forget(all, UINT64_MAX);
	vector_free(&all->events);
}

static int compare_id(const void *id, const void *item)
{
	const struct varied_event *event = *(struct varied_event *const *)item;
	return (*(const uint64_t *)id > event->last_id) - (*(const uint64_t *)id < event->first_id);
}

struct varied_event *varied_events_find(const struct varied_events *all, uint64_t id)
{
	if (!all->events.count)
		return NULL;
	struct varied_event **found =
		bsearch(&id, all->events.at, all->events.count, sizeof(void *), compare_id);
	return found ? *found : NULL;
}

bool varied_events_cover(const struct varied_events *all, const struct traced_thread *thread,
			 uint64_t time_ns)
{
	const struct varied_event *event = varied_events_find(all, thread->varied_id);
	return event && time_ns >= event->since_ns && time_ns < event->closed_ns;
}

/* Brings the age of the copy that wrote the record up to date, and returns it. */
static uint64_t advance(struct varied_events *all, struct varied_event *event,
			const struct trace *trace)
{
	uint32_t *index = intmap_slot(&event->copy_by_stream, trace->stream);
	if (*index == INTMAP_NONE) {
		*index = (uint32_t)event->copies.count;
		/* Only a thread that was running when it got the event starts without a switch. */
		*vector_add(&event->copies) = (struct event_copy){0, event->opened_ns};
	}
	struct event_copy *copy = &event->copies.at[*index];
	if (copy->running_since_ns && trace->kind != TRACE_SWITCH_IN) {
		uint64_t ran_ns = trace->time_ns - MIN(trace->time_ns, copy->running_since_ns);
		copy->age_ns += ran_ns;
		event->ran_ns += ran_ns;
		all->ran_ns += ran_ns;
	}
	copy->running_since_ns = trace->kind == TRACE_SWITCH_OUT ? 0 : trace->time_ns;
	return copy->age_ns;
}

void varied_events_follow(struct varied_events *all, const struct tasks *tasks,
			  const struct trace *trace)
{
	struct varied_event *event = varied_events_find(all, trace->event);
	if (!event)
		return;
	advance(all, event, trace);
	event->has_owner_ended |= trace->kind == TRACE_EXIT && trace->tid == event->owner;
	struct traced_thread *child =
		trace->kind == TRACE_FORK ? tasks_find_thread(tasks, trace->tid) : NULL;
	if (child) {
		child->varied_id = event->first_id;
		event->forks++;
	}
}

/* A short period that was in use for longer than planned must not make the total too large. */
uint64_t varied_event_weigh(struct varied_events *all, struct varied_event *event,
			    const struct trace *sample)
{
	uint64_t ns = period_weight_ns(all->range, event->period_ns, advance(all, event, sample));
	return cpu_account_charge(&all->account,
				  MIN(ns, cpu_account_debt(&all->account, all->ran_ns)),
				  all->period_ns);
}
