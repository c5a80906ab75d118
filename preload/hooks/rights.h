/* The system calls with which the host gives up rights, however it makes them. */
#pragma once
#include <stdbool.h>

#include "base/time_namespace.h"

struct rights_change {
	bool pauses_watcher;
	bool settles;
	bool limits_signals;
	bool has_filter;
	int filter;
	bool may_shift_clock; /* signals are then blocked, and these two are set: */
	uint64_t mask;
	struct clock_mark clocks;
};

/* Does nothing for other calls. */
struct rights_change rights_before(long number, const long arguments[4]);

/* Returns result, and leaves errno alone. */
long rights_after(struct rights_change change, long result);
