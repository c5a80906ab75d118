/* The handler of the sample signal: takes samples, and passes libc's own signals on. */
#pragma once
#include <signal.h>

void on_sample_signal(int number, siginfo_t *info, void *context);
