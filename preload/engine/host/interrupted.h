/*
 * Hides from the host that a timer's signal has interrupted a system call, as it can in gVisor.
 *
 * A call that has failed with EINTR is restarted, and a transfer that was cut short is continued.
 * A signal of the host's may come just before or after ours, and must still interrupt the call. So
 * each of the host's handlers first undoes what we did, and marks the result as its own.
 */
#pragma once
#include <stdbool.h>
#include <ucontext.h>

bool calls_need_restart(void);

/* Whether the signal found the thread asleep or waking, and so says nothing of where its CPU time
 * went. */
bool signal_ended_sleep(const ucontext_t *context);

/* Around a sample. */
void interrupted_before_sample(ucontext_t *context);
void interrupted_after_sample(ucontext_t *context);

/* Before a handler of the host's or libc's for this signal. */
void interrupted_before_handler(ucontext_t *context, int number);
