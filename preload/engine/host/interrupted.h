/* System calls that a timer's signal has interrupted, where it can: see timer_safety.h. */
#pragma once
#include <stdbool.h>
#include <ucontext.h>

/* Whether the signal found the thread asleep, and so says nothing of where its CPU time went. */
bool signal_ended_sleep(const ucontext_t *context);
