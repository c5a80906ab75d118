/* The part of matching that reads machine code. */
#pragma once
#include "profile/diff/side.h"
#include "profile/profile.h"

/*
 * Pairs nameless functions of two builds of a module, given as an index on each side. partner has,
 * for each function of a side, its match on the other side or PROFILE_NONE.
 */
void match_nameless(const struct profile *const profiles[SIDES], const uint32_t modules[SIDES],
		    uint32_t *const partner[SIDES]);
