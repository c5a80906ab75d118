/* A seccomp filter that was in force before the program started cannot be read, only tried. */
#pragma once
#include <stdbool.h>

/* Finds out, in a child process, which of our calls the filter kills for, and forbids those. */
void inherited_filter_probe(void);

/* Whether a filter that the host has installed would kill the next image for starting us. */
bool inherited_filter_would_kill(void);
