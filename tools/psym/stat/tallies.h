/* Counting events over all the processes that psym goes on to start. */
#pragma once
#include "abi/counters.h"
#include "base/memory.h"
#include "capture/perf/core_kinds.h"

struct tally {
	struct counter counter;
	const char *obstacle; /* NULL if there is a count */
	uint64_t count;
	double running_share; /* below 1 if it took turns with others: count is then an estimate */
	int fds[MAX_CORE_KINDS];
	size_t fd_count;
};

typedef VECTOR(struct tally) tallies;

/* Adds a count that is known by other means. */
void tallies_add_known(tallies *list, const char *name, uint64_t count);

/* Adds a perf event that starts when a child of psym's executes its program. */
void tallies_add_event(tallies *list, const struct counter *counter);

/* Reads and closes those events. */
void tallies_read(tallies *list);

/* NULL unless it is in the list. */
const struct tally *tallies_find(const tallies *list, const char *name);
