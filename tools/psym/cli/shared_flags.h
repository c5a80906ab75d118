/* The flags that mean the same in every command that reads a recording. */
#pragma once
#include "psym/command.h"

struct flag_group {
	const char *title;
	unsigned traits; /* a command with any of these takes the group */
	const struct flag *flags;
};

/* Ends in {0}. */
extern const struct flag_group shared_flag_groups[];

/* What those flags were set to, or how they contradict each other. */
struct error *shared_options(struct profile_options *result);
