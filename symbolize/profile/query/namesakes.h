/* Tells apart the processes that have one name. It needs profile_options.with_arguments. */
#pragma once
#include "profile/profile.h"

/*
 * For each process: its title, or else the argument that the fewest of its namesakes have too, or
 * NULL. The texts lie in pool. The array is to be freed.
 */
const char **profile_distinctions(const struct profile *profile, struct string_pool *pool);
