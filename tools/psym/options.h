/* The command line: each command's own flags, and those that all reading commands share. */
#pragma once
#include "psym/command.h"

/* Stores the flags and returns the rest. Exits after --help or a mistake. argv[0] is skipped. */
struct arguments parse_arguments(const struct command *command, int argc, char **argv);

void print_command_help(const struct command *command);

/* Reports a mistake in the current command's arguments and exits with EXIT_USAGE. */
PRINTF_LIKE(1, 2) _Noreturn void usage_error(const char *format, ...);

/*
 * Loads paths (ending in NULL; DEFAULT_RECORDING if there are none), or exits with the reason.
 * Says on stderr what a reader must know: which run was taken, damage, files without names.
 */
struct profile *load_profile(char *const *paths, const struct profile_options *options);

/* As load_profile, for a command that shows those notes itself. */
struct profile *load_profile_quietly(char *const *paths, const struct profile_options *options);

/* paths, or a list of DEFAULT_RECORDING alone if there are none. */
const char *const *recording_paths(char *const *paths);

/* On stderr. */
void print_notices(const struct notices *notices);
