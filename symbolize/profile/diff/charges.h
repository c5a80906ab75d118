/* Which functions answer for a sample, other than those that it passed through. */
#pragma once
#include "profile/profile.h"

struct answerable {
	uint32_t row; /* the function that has it in the first table of a report */
	uint32_t own; /* the innermost of the program's own; without one, the same as row */
};

/* For each node, to be freed. */
struct answerable *profile_charges(const struct profile *profile, enum profile_frames frames);
