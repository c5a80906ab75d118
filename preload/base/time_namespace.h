/*
 * A time namespace shifts CLOCK_MONOTONIC, but not the timestamps of perf events, and one run may
 * span several. So the recorders take the shift off: their monotonic times are the machine's.
 */
#pragma once
#include <stdint.h>

/* The shift for the process at proc, such as "/proc/1". 0 without /proc. */
int64_t time_namespace_offset_ns(const char *proc);

/* Has clock_ns take our own shift off, and returns it. */
int64_t time_namespace_find(void);

/* After unshare(CLONE_NEWTIME), children start in the new namespace. */
void time_namespace_note_unshare(void);
void time_namespace_after_fork(void);

/*
 * setns moves the caller at once, perhaps out of sight of its /proc, so the jump is measured. No
 * other code of ours may run between these two.
 */
struct clock_mark {
	uint64_t realtime_ns, monotonic_ns;
};

struct clock_mark time_namespace_before_setns(void);
void time_namespace_after_setns(struct clock_mark before);
