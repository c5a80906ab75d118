/*
 * A lock that a signal handler may take. Its holders have every signal blocked and wait for nothing
 * of the host's. Waiting gives up all the same, since a holder may be stopped or wait for a disk.
 */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

/* Free when zeroed. */
struct lock {
	atomic_int state;
};

bool lock_try(struct lock *lock);

/* Gives up after that many milliseconds at most. */
bool lock_wait_ms(struct lock *lock, int most_ms);

enum { LOCK_PATIENCE_MS = 100 };

static inline bool lock_wait(struct lock *lock)
{
	return lock_wait_ms(lock, LOCK_PATIENCE_MS);
}

void lock_release(struct lock *lock);

/* In the child of a fork, where the holder is gone. Returns whether there was one. */
static inline bool lock_reset(struct lock *lock)
{
	return lock->state && atomic_exchange(&lock->state, 0);
}
