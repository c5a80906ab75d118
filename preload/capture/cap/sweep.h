/* Counts a recording's folder, and removes the oldest logs of ended processes and their names. */
#pragma once
#include "capture/cap/listing.h"

struct sweep {
	int folder;
	struct usage from, down_to; /* nothing goes unless the folder is past from */
	struct log_removals *removals;
	void (*after_removal)(void *argument); /* the process may be killed at any moment */
	void *argument;
};

/* Call it within with_fds. Unless it returns false, *left is what the folder holds now. */
bool sweep_folder(const struct sweep *sweep, struct usage *left);
