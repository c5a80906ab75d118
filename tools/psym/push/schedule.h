/*
 * Puts unsent samples in the order of sending: window by window, and within a log as they were
 * written. Whatever part of that order has been sent, the marks can say so.
 */
#pragma once
#include "psym/push/unsent.h"

/* Windows are numbered from 1970, and are the same in every run. */
struct grid {
	uint64_t interval_ns, phase_ns;
};

static inline uint64_t grid_window(struct grid grid, uint64_t realtime_ns)
{
	return realtime_ns < grid.phase_ns ? 0 : (realtime_ns - grid.phase_ns) / grid.interval_ns;
}

static inline uint64_t grid_start_ns(struct grid grid, uint64_t window)
{
	return window * grid.interval_ns + grid.phase_ns;
}

/* Consecutive samples of one log in one window. */
struct slice {
	uint64_t window;
	size_t first, end;
	uint32_t process;
	uint64_t share; /* if not 0, the one sample is [unattributed], and this much of it is meant
			 */
};

struct schedule {
	struct unsent *unsent;
	VECTOR(struct slice) slices;
	size_t *slices_left; /* by process */
};

/* A sample in that order. */
struct cursor {
	size_t slice, offset;
};

void schedule_make(struct schedule *schedule, struct unsent *unsent, struct grid grid);
void schedule_free(struct schedule *schedule);

/* Returns the sample at the cursor, and moves the cursor on. */
struct profile_sample schedule_next(const struct schedule *schedule, struct cursor *cursor);

/* Advances the marks over these samples, and returns their weight. */
uint64_t schedule_mark(struct schedule *schedule, struct cursor from, struct cursor to);
