/* Turns --from, --to and --last into the profile's window of time. */
#pragma once
#include "profile/profile.h"

/* Sets from_ns and to_ns, from the profile's start and duration. to_ns is UINT64_MAX for no end. */
struct error *window_choose(struct profile *profile, const struct profile_options *options);

/* Once the logs have been read, which may have grown: an error if the window lies past their end.
 */
struct error *window_check(const struct profile *profile, const struct profile_options *options);
