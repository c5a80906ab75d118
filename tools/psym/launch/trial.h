/* Trying a system call in a child, since a seccomp filter may kill for it. */
#pragma once
#include <linux/perf_event.h>

enum { TRIAL_KILLED = -1 };

/* Returns 0, its errno, or TRIAL_KILLED. Further arguments are -1 and 0. */
int try_call(long call, const void *first, long second, long third);

/* Likewise for a perf event of the child's own, which is left disabled. */
int try_event(struct perf_event_attr attr);

/* Likewise for sampling it in user space, as the recorder would. */
int try_sampling(struct perf_event_attr attr);

/* Likewise for a hardware breakpoint. */
int try_breakpoint(void);

/* What such a result says about a perf event, for people; NULL for 0. */
const char *trial_refusal(int result);
