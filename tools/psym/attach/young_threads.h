/*
 * A thread is young until it has used a few periods of CPU time, and the recording's own events
 * miss much of that. So varied events go to young threads where there is a crowd of them, and to a
 * thread that keeps starting threads or processes that end young.
 */
#pragma once
#include "psym/attach/varied_events.h"

struct young_threads {
	struct varied_events varied;
	struct period_draws crowd_draws;
	uint64_t seed;
};

/* With the records up to followed_ns followed: opens, renews and closes events. */
void young_threads_step(struct young_threads *young, struct tasks *tasks, uint64_t followed_ns);

/* How long the next step may wait; UINT64_MAX for any time. */
uint64_t young_threads_patience_ns(const struct young_threads *young);

void young_threads_note_end(const struct young_threads *young, const struct tasks *tasks,
			    const struct traced_thread *thread);
