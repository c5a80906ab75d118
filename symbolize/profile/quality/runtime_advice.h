/* Says where Python's or Java's functions are missing from a profile, and why. */
#pragma once
#include "profile/profile.h"

/* sampled is the weight that has stacks. */
void explain_runtimes(struct profile *profile, uint64_t sampled);
