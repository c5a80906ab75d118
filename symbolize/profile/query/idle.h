/*
 * Which samples of a wall profile are waits for work. A wait that may be for a lock or part of a
 * request is not. This chooses what leads a report and never changes a figure. It needs
 * profile_options.locks.
 */
#pragma once
#include "profile/profile.h"

/* For each sample, to be freed. NULL if none is idle, or if hardly anything else is there. */
bool *profile_idle_samples(const struct profile *profile);

/* Whoever names a thread or a function wants to see it, idle or not. */
static inline bool asks_for_idle(const struct profile_options *options)
{
	return is_listed(options->tids) || is_listed(options->threads) || is_listed(options->focus);
}
