/* Asking Node and Java to write down the names of the code that they generate. */
#pragma once
#include "psym/launch/program.h"

/*
 * Adds their flags to this process's environment, ahead of the user's own so that those win.
 * Returns the arguments to run instead of argv; the array is to be freed, its strings are not.
 */
char **add_runtime_flags(const struct program *program, char *const *argv);
