/*
 * The CPU engine's state in one thread.
 *
 * A perf event samples user time, wherever the thread is. A timer on the thread's CPU clock fires
 * at the kernel's tick, and samples system time, or all time where there is no event. The thread's
 * debt is the CPU time that has been given neither a stack nor a cause for having none.
 */
#pragma once
#include "base/sys.h"
#include "engine/cpu/lockstep.h"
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

enum { UNPLACED_CAUSES = LOG_UNPLACED_TIMER_OFF + 1 };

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
	struct lockstep lockstep;
	unsigned system_share; /* of recent ticks, in 1,024ths */

	uint64_t settled_ns; /* the thread's clock less its debt */
	uint64_t reviewed_ns;
	uint64_t sampled_ns;	   /* by the event, since the source was last reviewed */
	uint64_t user_ns, tick_ns; /* settled, but less than a sample can weigh */
	uint64_t surplus_ns;	   /* by which the event has run ahead of the clock */
	uint32_t unplaced_ns[UNPLACED_CAUSES]; /* not written yet */
	enum log_unplaced last_cause;	       /* for the debt that is left at the end */
	bool awaits_first_tick;
};

static inline bool cpu_has_event(const struct cpu_sampler *cpu)
{
	return cpu->source >= SOURCE_SIGNALS;
}
