/* How far a profile can be trusted, and what would improve it. */
#pragma once
#include "profile/profile.h"

/* Shares run from 0 to 1, by weight, and are 0 without samples. */
struct quality {
	uint64_t by_activity[LOG_BLOCKED + 1];
	uint64_t sampled, unattributed; /* together, the profile's weight */
	double complete_stacks;
	double named_frames; /* inlined frames and pseudo-frames do not count */
};

/* Also adds notices to the profile: about the engine, broken stacks, missing names and so on. */
struct quality profile_assess(struct profile *profile);

/* Why some or all of a process's threads took the timer, to be freed; NULL if none did. */
char *engine_reason(const struct profile_process *process);
