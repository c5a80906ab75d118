/*
 * The life of the watcher. libc does not know this thread, so it neither waits for it to end nor
 * passes a change of user on to it. Signals must be blocked for all of these.
 */
#pragma once
#include <stdbool.h>

/* Starts it unless it runs or cannot. It has the caller's rights. Returns whether it runs. */
bool watcher_start(void);

bool watcher_is_running(void);

/* Returns once the kernel no longer counts it as a thread. */
void watcher_stop(void);

void watcher_after_fork(void);

/*
 * These two are for hooks, with any signal mask. They bracket a call that changes the host's
 * rights or needs it single-threaded. Resume only if pause returned true.
 */
bool watcher_pause(void);
void watcher_resume(void);
