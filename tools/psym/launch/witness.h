/*
 * Nothing in a signal says whether it was sent to psym alone or to its whole process group, where
 * the command is too. The witness is a third process in that group, which only collects signals.
 */
#pragma once
#include <signal.h>
#include <stdbool.h>

struct witness {
	pid_t pid; /* -1 if it could not be started */
	int socket;
};

/* The caller has blocked all signals. */
struct witness witness_start(void);

/* Whether the witness got this signal too, from the same sender. That uses its copy up. */
bool witness_saw(const struct witness *witness, const siginfo_t *signal_info);

void witness_stop(struct witness *witness);
