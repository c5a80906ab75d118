#include "base/lock.h"

#include <linux/futex.h>

#include "base/sys.h"

enum { FREE, HELD, AWAITED };
enum { SPINS = 2000 };

bool lock_try(struct lock *lock)
{
	int expected = FREE;
	return atomic_compare_exchange_strong(&lock->state, &expected, HELD);
}

bool lock_wait_ms(struct lock *lock, int most_ms)
{
	for (int i = 0; i < SPINS; i++)
		if (lock->state == FREE && lock_try(lock))
			return true;
	struct timespec nap = ns_timespec(NS_PER_MS);
	for (int i = 0; i < most_ms; i++) {
		if (atomic_exchange(&lock->state, AWAITED) == FREE)
			return true;
		sys(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, AWAITED, &nap);
	}
	return atomic_exchange(&lock->state, AWAITED) == FREE;
}

void lock_release(struct lock *lock)
{
	if (atomic_exchange(&lock->state, FREE) == AWAITED)
		sys(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
