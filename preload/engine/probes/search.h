/* Keeps the probes' breakpoints in step with the files that are loaded. */
#pragma once
#include <stdbool.h>

/*
 * Drops the breakpoints in files that have gone, and looks for the probes in new ones. Only at
 * start-up are those known to be relocated.
 */
void probe_search(bool at_start);

/* Whether files may have come or gone unseen, for want of a breakpoint in the loader. */
bool probe_search_was_blind(void);

/* Searches once more, when every thread has that breakpoint again. */
void probe_search_catch_up(void);

void probe_search_after_fork(void);
