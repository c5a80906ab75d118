/* Why time has no stack. Each cause is a frame below [unattributed]. */
#pragma once
#include <stdint.h>

#define UNATTRIBUTED_FRAME "[unattributed]"

/* Below [system] at the root: it is not among the causes, since the time is known to be system
 * time. */
#define STACKLESS_FRAME "[system time without a stack]"

enum cause {
	CAUSE_UNKNOWN, /* has no frame of its own */
	/* Logged by the recorder: */
	CAUSE_LOCKSTEP,
	CAUSE_LOCKSTEP_SYSTEM,
	CAUSE_SIGNAL_BLOCKED,
	CAUSE_RECORDER,
	CAUSE_SAVING_NAMES,
	CAUSE_WATCHER,
	CAUSE_THREAD_START,
	CAUSE_THREAD_END,
	CAUSE_NO_SAMPLER,
	CAUSE_LATE_SIGNAL,
	CAUSE_TIMER_OFF,
	/* Derived from the headers: */
	CAUSE_START_UP,
	CAUSE_SHORT_PROCESS,
	CAUSE_CHILDREN,
	CAUSE_LOST,
	CAUSE_DAMAGE,
	CAUSE_SANDBOX,
	/* Derived from ticks: */
	CAUSE_SWITCHES,
	CAUSES,
};

struct cause_text {
	const char *key; /* for scripts */
	const char *frame;
	const char *explanation, *remedy;
};

extern const struct cause_text cause_texts[CAUSES];

/* For an enum log_unplaced, known or not. */
enum cause cause_of_record(uint64_t logged);
