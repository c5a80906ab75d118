/* The command line: each command's own flags, and those that all reading commands share. */
#pragma once
#include "psym/command.h"

/* Stores the flags and returns the rest. Exits after --help or a mistake. argv[0] is skipped. */
struct arguments parse_arguments(const struct command *command, int argc, char **argv);

/* Reports a mistake in the current command's arguments and exits with EXIT_USAGE. */
PRINTF_LIKE(1, 2) _Noreturn void usage_error(const char *format, ...);
