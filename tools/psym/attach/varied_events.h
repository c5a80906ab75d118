/*
 * Further events on a thread, with a period from varied_periods.h. While they are open they stand
 * in for the recording's own, in that thread and in all that inherits them. The period of an
 * inherited event cannot be changed, but closing the event also ends its copies.
 */
#pragma once
#include "base/intmap.h"
#include "psym/attach/tasks.h"

/* One event on one CPU in one thread. The kernel may swap them between related threads. */
struct event_copy {
	uint64_t age_ns;	   /* for how long it has counted */
	uint64_t running_since_ns; /* 0 while it is switched out */
};

/* The events that were opened together on one thread, one for each CPU. */
struct varied_event {
	uint64_t first_id, last_id; /* the kernel counts upwards */
	event_list descriptors;	    /* empty once it is closed */
	pid_t owner;
	bool is_for_children, has_owner_ended;
	uint64_t period_ns, opened_ns, closed_ns; /* the last is UINT64_MAX until then */
	uint64_t since_ns; /* when the first of an unbroken line of them was opened */
	uint64_t ran_ns, forks;
	struct intmap copy_by_stream;
	VECTOR(struct event_copy) copies;
};

struct varied_events {
	const struct ring_set *set;
	struct perf_event_attr attr;
	uint64_t period_ns; /* the recording's own */
	struct period_range range;
	VECTOR(struct varied_event *) events; /* in order of id */
	size_t descriptor_count;
	uint64_t ran_ns;	    /* for how long all of them have counted */
	struct cpu_account account; /* of their samples, against that */
};

/* attr is that of the set's events. */
struct varied_events varied_events_new(const struct ring_set *set, struct perf_event_attr attr);

/* NULL if the kernel refuses. */
struct varied_event *varied_event_open(struct varied_events *all, struct traced_thread *thread,
				       uint64_t period_ns);

/* Their records stay in the rings, and can still be followed. */
void varied_event_close(struct varied_events *all, struct varied_event *event);
void varied_events_close(struct varied_events *all);

/* Frees those that were closed before followed_ns. */
void varied_events_forget(struct varied_events *all, uint64_t followed_ns);

/* All must be closed. */
void varied_events_free(struct varied_events *all);

/* NULL if the id is none of theirs. */
struct varied_event *varied_events_find(const struct varied_events *all, uint64_t id);

/* Takes note of any record, once the tasks have. */
void varied_events_follow(struct varied_events *all, const struct tasks *tasks,
			  const struct trace *trace);

/* Returns the weight of its sample in the recording's periods, which may be 0. */
uint64_t varied_event_weigh(struct varied_events *all, struct varied_event *event,
			    const struct trace *sample);

/* Whether one of them stood in for the thread's own events at that time. */
bool varied_events_cover(const struct varied_events *all, const struct traced_thread *thread,
			 uint64_t time_ns);
