/*
 * The host's SA_ONSTACK handlers are entered through a stub, which takes them to their stack. Where
 * we restart system calls, all its handlers are: see interrupted.h.
 */
#pragma once
#include <signal.h>

typedef int sigaction_function(int, const struct sigaction *, struct sigaction *);

/* Takes over the handlers that the host set before we had started. */
void host_actions_start(void);

/* sigaction as the host should see it. change makes the real change. */
int host_action_set(int number, const struct sigaction *action, struct sigaction *old,
		    sigaction_function *change);

/* After signal() or its like has replaced the kernel's handler real: what the host had set. */
sighandler_t host_action_handler(int number, sighandler_t real);
