/* The changes that fail a build. */
#pragma once
#include "profile/diff/compare.h"

struct regression {
	uint32_t function; /* PROFILE_NONE for the whole profile */
	bool is_self;	   /* else with its callees */
	const struct change *change;
};

struct regressions {
	VECTOR(struct regression) found; /* self weights first, each kind by falling growth */
};

/*
 * What grew beyond noise, by more than limit (0.05 is 5%) of its own weight and by at least 0.5% of
 * the whole profile. A function that is new, which may be an old one renamed, is held against the
 * whole profile, and only if that grew too.
 */
struct regressions find_regressions(const struct comparison *comparison, double limit);
