/* Running a command so that whoever started psym can treat psym as that command. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"

/* As env and timeout use them. */
enum { EXIT_CANNOT_START = 125, EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

struct child_end {
	pid_t pid;
	int status; /* as from wait */
	uint64_t elapsed_ns;
	struct rusage usage; /* times, faults, switches and peak memory, with the orphans' */
	bool left_processes; /* orphans that psym inherited still run */
};

struct child;

/*
 * Forks a child that waits for child_run, and ends without it if psym does. All signals stay
 * blocked from here on, so that a second Ctrl-C cannot cut psym's last work short.
 */
struct child *child_fork(char *const *argv);

pid_t child_pid(const struct child *child);

/*
 * Runs it to its end, passing on the signals that psym gets and it does not, and frees it. Exits if
 * its command cannot be executed.
 */
struct child_end child_run(struct child *child);

/* Ends psym as the child ended: with its exit status, or by its signal. */
_Noreturn void child_imitate(const struct child_end *end);

/* Whether argv exits with 0, run on /dev/null and with "NAME=VALUE" unless assignment is NULL. */
bool child_succeeds(char *const *argv, char *assignment);

/* Has a blocked signal do to psym what it does by default. */
void take_default_action(int number);
