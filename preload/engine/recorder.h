/* The recorder's life: what init and the hooks call. */
#pragma once
#include "engine/threads.h"

/* Whether recording has started in this process or the one that it was forked from. */
extern bool recorder_is_on;

struct recorder_call {
	struct thread *thread; /* the caller's; a spare block if it is unknown to us */
	void *argument;
	uint64_t mask; /* the real signal mask to go back to */
};

/*
 * Runs job as a handler would run: signals blocked, on the work stack, with the thread's lock.
 * Returns false if it could not, as in the child of a vfork.
 */
bool recorder_call(void (*job)(struct recorder_call *call), void *argument);

/* Starts the engines and the log, with process filled in. Returns 0 or the log's -errno. */
long recorder_start(uint16_t log_flags, uint64_t stack_top);

/* Makes the calling thread known, with a block from threads_take, until it ends. */
void recorder_begin_thread(struct thread *thread, uint64_t stack_top);

void recorder_after_fork(void);

void recorder_before_exit(int status);

/* For an exit whose status is not known. */
void recorder_before_some_exit(void);

/* Ends the log as an exec would, for another recorder that goes on with this process. */
void recorder_hand_over(void);

/* If one of these returns true and the image is still there afterwards, call recorder_go_on. */
bool recorder_before_likely_exit(void);
bool recorder_before_exec(void);
void recorder_go_on(void);
