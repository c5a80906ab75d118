/* The host's signal actions. Its action for the sample signal exists only here. */
#pragma once
#include <signal.h>
#include <stdbool.h>

typedef int sigaction_function(int, const struct sigaction *, struct sigaction *);
typedef void signal_handler(int, siginfo_t *, void *);

/* Installs our handler, and takes over the actions that the host has set so far. */
bool host_action_start(signal_handler *handler);

/* sigaction as the host should see it. change makes the real change. */
int host_action_set(int number, const struct sigaction *action, struct sigaction *old,
		    sigaction_function *change);

/* Notes a handler that the host set before we had started. */
void host_action_note_early(int number);

bool host_action_has_handler(void);

/* Go sends no further preemption until its handler has run, so it must get every signal. */
bool host_action_is_go(void);

/* Sets the mask as the kernel would for the host's handler, and returns that handler or NULL. */
signal_handler *host_action_enter(const ucontext_t *context);

/* An ignored signal stays ignored through exec; a handled one does not. */
void host_action_before_exec(void);
void host_action_after_exec(void);
