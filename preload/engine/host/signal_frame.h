/* The frame that the kernel writes to a stack when it calls a signal handler. */
#pragma once
#include <signal.h>
#include <stddef.h>

/* What a handler returns to; NULL where the kernel supplies that. */
extern void (*const signal_restorer)(void);

/* What a function may use below its sp. */
extern const size_t signal_red_zone_bytes;

/* Where the frame of a handler with this context starts. That is the handler's first sp. */
char *signal_frame_start(ucontext_t *context);

/* Copies the frame, which ends at end, by a multiple of 64 bytes, fit to be returned through. */
void signal_frame_move(ucontext_t *context, const char *end, ptrdiff_t distance);

struct handler_choice {
	void *handler;
	ptrdiff_t distance; /* by which the frame has been moved */
};

/* A handler that asks signal_entry_choose, and enters its choice as the kernel would have. */
void signal_entry(int number, siginfo_t *info, void *context);

/* For the user of signal_entry to define. sp is that with which signal_entry was entered. */
struct handler_choice signal_entry_choose(int number, char *sp, ucontext_t *context);
