/* Takes frames out of the named stacks, and charges what they hold to their callers. */
#pragma once
#include "profile/profile.h"

/*
 * Folds what the patterns match, and libc's helpers for cancellation, which would otherwise stand
 * in for every call that can block. Returns whether there was any such function.
 */
bool fold_frames(struct profile *profile, const char *const *patterns);
