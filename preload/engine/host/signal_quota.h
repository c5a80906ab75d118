/*
 * Our share of `ulimit -i`, the signals that a user may have queued. Each timer holds one for as
 * long as it exists, and a perf event queues one at each overflow.
 */
#pragma once
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Reads the limit: at start-up, and when the host has changed it. */
void signal_quota_update(void);

/* Fails if our timers have their share already. */
bool signal_quota_take_timer(void);
void signal_quota_return_timer(void);
bool signal_quota_is_exceeded(void);

/* The signals that one perf event may raise before it must stop itself. */
uint64_t signal_quota_per_event(void);

/*
 * Before an event may signal. If the user's queue is full, the kernel sends SIGIO in place of a
 * sample, which is fatal by default. So while that is its action, on_signal_overflow stands in.
 */
void signal_quota_guard_overflow(void);
void on_signal_overflow(int number, siginfo_t *info, void *context);

void signal_quota_after_fork(void);
