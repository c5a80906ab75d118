/*
 * A lock that a signal handler may take. Its holders have every signal blocked and wait for nothing
 * of the host's. Waiting gives up all the same, so that a stalled disk cannot stall every thread.
 */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

/* Free when zeroed. */
struct lock {
	atomic_int state;
};

bool lock_try(struct lock *lock);

/* Gives up after about 0.1 s. */
bool lock_wait(struct lock *lock);

void lock_release(struct lock *lock);

/* In the child of a fork, where the holder is gone. Returns whether there was one. */
static inline bool lock_reset(struct lock *lock)
{
	return lock->state && atomic_exchange(&lock->state, 0);
}
