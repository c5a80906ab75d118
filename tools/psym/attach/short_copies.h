/*
 * A copy of 62 KB and the walk of frame pointers cost the target more than perf's copy of 8 KB. So
 * once all stacks have long been shallow, a second set of events stands in, with short copies and
 * no walk. The first set stays open: only through it can we reach all that has inherited it.
 */
#pragma once
#include "psym/attach/tasks.h"

/* The kernel does not switch a set at one instant, so both run for a moment at each change. */
enum copies_phase { COPIES_LONG, COPIES_SHORTENING, COPIES_SHORT, COPIES_LENGTHENING };

struct short_copies {
	const struct ring_set *set; /* its events take the long copies */
	struct perf_event_attr attr;
	event_list events;
	uint64_t first_id, last_id; /* of those; the kernel counts upwards */
	enum copies_phase phase;
	uint64_t phase_time_ns;
	uint64_t from_ns, until_ns;	 /* in between, the short copies are those that count */
	uint64_t streak, streak_time_ns; /* shallow samples in a row, and since when */
	unsigned attempts;
};

/* attr is that of the set's events. */
struct short_copies short_copies_new(const struct ring_set *set, struct perf_event_attr attr);

/* Whether the sample is of the event whose turn it was. */
bool short_copies_admit(const struct short_copies *copies, struct traced_thread *thread,
			const struct trace *sample);

/* Takes note of how much of a copy a sample needed. */
void short_copies_observe(struct short_copies *copies, uint64_t needed_bytes);

/* Returns to long copies at once, because what is recorded has changed. */
void short_copies_give_up(struct short_copies *copies);

/*
 * With all records followed: makes the next change, if one is due. A thread that is not among the
 * tasks would go unsampled, so copies are shortened only if knows_all.
 */
void short_copies_step(struct short_copies *copies, struct tasks *tasks, bool knows_all);
