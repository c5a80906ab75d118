/* Running a command so that whoever started psym can treat psym as that command. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

#include "base/error.h"

/* As env and timeout use them. */
enum { EXIT_CANNOT_START = 125, EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

struct child_end {
	int status; /* as from wait */
	uint64_t elapsed_ns;
	struct rusage usage; /* times, faults, switches and peak memory, with the orphans' */
	bool left_processes; /* orphans that psym inherited still run */
};

/*
 * Runs argv to its end, passing on the signals that psym gets and it does not. All stay blocked
 * afterwards, so that a second Ctrl-C cannot cut psym's last work short. Exits if argv cannot be
 * executed.
 */
struct child_end child_run(char *const *argv);

/* Ends psym as the child ended: with its exit status, or by its signal. */
_Noreturn void child_imitate(const struct child_end *end);

/* Whether argv exits with 0, run on /dev/null and with "NAME=VALUE" unless assignment is NULL. */
bool child_succeeds(char *const *argv, char *assignment);
