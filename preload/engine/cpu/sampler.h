/*
 * The CPU engine's state in one thread.
 *
 * A perf event samples user time, wherever the thread is. A timer on the thread's CPU clock fires
 * at the kernel's tick, and samples system time, or all time where there is no event. Each tick
 * is logged with the thread's whole debt (see cpu_account.h), which the reader shares out.
 */
#pragma once
#include "abi/cpu_account.h"
#include "abi/tick_evidence.h"
#include "base/sys.h"
#include "engine/cpu/switch_rate.h"
#include "engine/cpu/timer.h"
#include "engine/perf/perf_event.h"
#include "engine/threads.h"

enum cpu_source {
	SOURCE_TIMER,	/* no perf event */
	SOURCE_ALARM,	/* the timer samples; an event only signals that the thread uses CPU */
	SOURCE_SIGNALS, /* an event samples, with a signal each time */
	SOURCE_SPARSE, /* the same at a period longer than the tick, which makes switches cheaper */
	SOURCE_BATCHES, /* the kernel copies stacks into a ring, and an alarm has them unwound */
};

enum { UNPLACED_CAUSES = LOG_UNPLACED_SAVING_NAMES + 1 };

struct batch_history {
	uint64_t streak; /* samples in a row that would have fitted into a copy */
	uint64_t extent; /* the largest of those stacks */
	unsigned failures;
};

struct cpu_sampler {
	struct thread *thread;
	enum cpu_source source;
	struct perf_mapping samples, alarm;
	uint64_t period_ns;	   /* of the event that samples */
	uint64_t overflows, stint; /* the events are replaced when the first reaches the second */
	unsigned throttles;
	uint64_t retry_ns; /* on the thread's clock: when a perf event may be tried again */
	struct batch_history history;

	struct cpu_timer timer;
	struct switch_rate switch_rate;
	struct tick_count tick_count; /* of recent ticks, which fade */
	struct tick_evidence evidence;
	unsigned system_share; /* of recent ticks, in 1,024ths */

	struct cpu_account account;
	uint64_t reviewed_ns;
	uint64_t sampled_ns; /* by the event, since the source was last reviewed */
	uint64_t unlogged_ns, unlogged_signals; /* of ticks that fell outside the window */
	uint32_t unplaced_ns[UNPLACED_CAUSES];	/* not written yet */
	enum log_unplaced last_cause;		/* for the debt that is left at the end */
	bool awaits_first_tick;
};

static inline bool cpu_has_event(const struct cpu_sampler *cpu)
{
	return cpu->source >= SOURCE_SIGNALS;
}
