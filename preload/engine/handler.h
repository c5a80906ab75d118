/* The handler of the sample signal: takes samples, and passes the host's own signals on. */
#pragma once
#include <signal.h>

struct thread;

void on_sample_signal(int number, siginfo_t *info, void *context);

/*
 * Bracket the host's sending of the sample signal to one of its threads. The kernel drops it if a
 * sample is pending there; the handler then sends it again.
 */
void handler_begin_send(struct thread *target);
void handler_end_send(struct thread *target);
