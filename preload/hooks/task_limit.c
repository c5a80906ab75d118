#include "hooks/task_limit.h"

#include "base/sys.h"
#include "engine/recorder.h"
#include "engine/wall/watcher.h"
#include "self/private_fds.h"
#include "self/process.h"

enum {
	MOST_NAPS = 1000, /* of a millisecond each */
	/* For the threads of other recorded processes, which share the limit and cannot be seen. */
	GRACE_NAPS = 10,
	/* A program that has used up its limit by itself is refused without that delay. */
	STAYS_FULL_NS = NS_PER_S,
};

static _Atomic uint64_t full_until_ns;

static bool begin(struct room_wait *wait)
{
	if (!recorder_is_on || !process_is_ours())
		return false;
	wait->start_ns = process.start_ns;
	wait->grace_naps = clock_ns(CLOCK_MONOTONIC) < full_until_ns ? 0 : GRACE_NAPS;
	helpers_barred++;
	wait->pauses_watcher = watcher_pause();
	for (int i = 0; i < MOST_NAPS && helpers_are_running(); i++)
		sleep_ns(NS_PER_MS);
	return true;
}

bool task_limit_make_room(struct room_wait *wait)
{
	if (!wait->start_ns)
		return begin(wait);
	if (!wait->grace_naps--) {
		full_until_ns = clock_ns(CLOCK_MONOTONIC) + STAYS_FULL_NS;
		return false;
	}
	sleep_ns(NS_PER_MS);
	return true;
}

void task_limit_done(const struct room_wait *wait)
{
	/* A new child has begun afresh. */
	if (!wait->start_ns || wait->start_ns != process.start_ns)
		return;
	helpers_barred--;
	if (wait->pauses_watcher)
		watcher_resume();
}
