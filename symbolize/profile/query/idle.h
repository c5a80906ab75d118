/*
 * Which samples of a wall profile are those of idle threads, waiting for work. It is a guess, so it
 * chooses what leads a report and never changes a figure. It needs profile_options.locks.
 */
#pragma once
#include "profile/profile.h"

/* For each sample, to be freed. NULL if none is idle, or if hardly anything else is there. */
bool *profile_idle_samples(const struct profile *profile);
