/* Asking Node to write down the names of the code that it generates. */
#pragma once
#include "psym/launch/program.h"

/* Adds its flags to this process's environment, ahead of the user's own so that those win. */
void add_runtime_flags(const struct program *program, char *const *argv);
