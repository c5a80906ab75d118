/* Opening files where the host cannot see the descriptors, close them or run short of them. */
#pragma once
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

/* With CLONE_FILES, those of pthread_create, which is all that emulators and sandboxes expect. */
#define HELPER_FLAGS                                                                               \
	(CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |                      \
	 CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)

/* For close_range. */
enum { UNSHARE_AND_CLOSE = 2 };

/* Whether the host's sandbox lets a thread of ours start with these flags, do its work and end. */
bool helper_is_allowed(unsigned long flags);

/*
 * Runs job, which must close what it opens, and returns its result: by convention -errno on
 * failure. If the host has threads, job runs in a short-lived thread with a descriptor table of
 * its own. Signals must be blocked.
 */
long with_private_fds(long (*job)(void *), void *argument);

/* While this is not 0, no such thread starts, as if the process were at its limit on threads. */
extern atomic_int helpers_barred;

/* Whether the kernel still counts any of them against that limit. */
bool helpers_are_running(void);

void helpers_after_fork(void);
