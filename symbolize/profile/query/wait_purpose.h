/* What a blocked thread is waiting for, as far as one stack shows. idle.h draws the conclusions. */
#pragma once
#include "profile/profile.h"

enum wait_purpose {
	WAIT_IN_WORK,  /* for a lock, data or a result, or for something unknown */
	WAIT_FOR_WORK, /* in a call or function that has no other use */
	WAIT_FOR_EVENTS,
	WAIT_FOR_EXIT, /* of a thread or child, whose own time is in the profile */
	WAIT_FOR_RESULT,
	WAIT_ON_QUEUE,
	WAIT_ON_CONDITION,
	WAIT_ON_SEMAPHORE,
	WAIT_IN_POLL,
	WAIT_IN_SLEEP,
};

/* An event loop often has a function of its own around the call in which it waits. */
enum { EVENT_LOOP_DEPTH = 2 };

struct wait {
	enum wait_purpose purpose;
	/*
	 * The program's functions on the stack, without wrappers. It is 1 if the thread's own loop
	 * waits, and more in what that loop or a framework calls, or if the stack is truncated.
	 */
	uint32_t depth;
	uint32_t named_depth; /* the same without the functions that lack a name */
	bool is_in_runtime;   /* the stack has Python, Java or JavaScript frames */
	bool is_in_java_main;
};

struct wait_reader {
	const struct profile *profile;
	const bool *is_own;
	uint64_t *traits; /* zeroed, one for each function: what its name has been found to fit */
};

/* For the leaf of a blocked sample. lock is NULL unless it waits on a futex. */
struct wait wait_at(const struct wait_reader *reader, uint32_t leaf, const struct lock_kind *lock);
