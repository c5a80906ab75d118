/* Reading recordings, for commands. */
#pragma once
#include "psym/command.h"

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
