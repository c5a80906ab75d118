/* How far a profile can be trusted, and what would improve it. */
#pragma once
#include "profile/quality/findings.h"

/* Also adds notices to the profile: about the engine, broken stacks, missing names and so on. */
struct quality profile_assess(struct profile *profile);
