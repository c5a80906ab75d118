/*
 * The system call at which a signal found a thread, and changes to the signal's context that make
 * the call go on. The changes work only on x86-64: elsewhere the result has replaced an argument.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#ifdef __x86_64__
enum { CALLS_CAN_RESUME = true };
#else
enum { CALLS_CAN_RESUME = false };
#endif

enum call_state {
	CALL_NONE,
	CALL_RETURNED,
	CALL_HANDLED,	     /* it has returned, and a handler of the host's has run since */
	CALL_KERNEL_REWOUND, /* it was interrupted, and SA_RESTART makes the kernel repeat it */
	CALL_RESTARTING,     /* the same after call_mark_restarting */
	CALL_REWOUND,	     /* by call_rewind */
};

struct call {
	enum call_state state;
	long number; /* or UNKNOWN_SYSCALL */
	long result; /* -EINTR in a call that has been rewound */
	long arguments[6];
};

/* The number of the call that has just returned, or NO_SYSCALL or UNKNOWN_SYSCALL. */
long call_finished_number(const ucontext_t *context);

struct call call_in_context(const ucontext_t *context);

void call_mark_handled(ucontext_t *context);
void call_mark_restarting(ucontext_t *context);

/* Makes the thread repeat the call that has returned, under this number. */
void call_rewind(ucontext_t *context, long number);

/* Makes a call that is CALL_RESTARTING or CALL_REWOUND fail with EINTR instead. */
void call_interrupt(ucontext_t *context);

struct continuation {
	uint64_t done, pc, registers[4];
};

/*
 * Makes the thread make one more call, whose arguments 1 to 3 may differ, and return the sum of
 * both byte counts. state must last until then.
 */
void call_continue(ucontext_t *context, const struct call *rest, struct continuation *state);

/* If the thread is within call_continue's call, returns it to its own with the count so far. */
void call_end_continuation(ucontext_t *context);
