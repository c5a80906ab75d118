/* The changes that fail a build. */
#pragma once
#include "profile/diff/compare.h"

/* Where to look first. */
enum suspicion {
	GREW_IN_OWN_CODE, /* or in the libraries and system calls right below it */
	GREW_ITSELF,
	GREW_OVERALL,
	GREW_IN_PASSING, /* a caller, or a frame such as [syscall read] */
};

struct regression {
	uint32_t function;   /* PROFILE_NONE for the whole profile */
	const char *measure; /* "self", "total" or "blamed" */
	const struct change *change;
	enum suspicion suspicion;
	double growth; /* of what makes it a suspect */
};

struct regressions {
	VECTOR(struct regression) found; /* by suspicion, and then by falling growth */
};

/*
 * What grew beyond noise, by more than limit (0.05 is 5%) of its own weight and by at least 0.5% of
 * the whole profile. A function that is new, which may be an old one renamed, is held against the
 * whole profile, and only if that grew too.
 */
struct regressions find_regressions(const struct comparison *comparison, double limit);

/* Whether it is one of the program's own functions, and really grew in its blamed weight. */
bool is_to_blame(const struct comparison *comparison, uint32_t function);
