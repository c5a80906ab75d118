/* What changed between two profiles of one event, and whether noise explains it. */
#pragma once
#include "profile/diff/match.h"

enum { COMPARISON_MAX_RUNS = 200 }; /* on each side */

enum verdict { WITHIN_NOISE, GREW, SHRANK };

/* Weights, as means per run. */
struct change {
	double before, after;
	double drift; /* any change from 0 to this share of `before` may be the machine's, */
	double noise; /* and chance may add this much either way */
	enum verdict verdict;
};

struct comparison {
	const struct profile *profiles[SIDES];
	size_t runs[SIDES];
	struct matching matching;
	struct change whole;

	/* For each of matching.functions. The last two leave idle waits out, as a report does. */
	struct change *self, *total;
	struct change
		*charged;      /* self with its system calls and waits, in the program's language */
	struct change *blamed; /* for the program's own functions, with the libraries they call */
	bool lacks_idle;       /* there were such waits */

	double shift;	    /* by which most functions changed alike: 0.05 is 5% more */
	double drift_limit; /* the largest shift that the machine's speed may explain */
	double drift;	    /* shift, cut to that limit */
	double grain;	    /* squared noise per unit of weight, were samples drawn at random */
};

/* Lets comparison_new choose drift_limit. */
#define DRIFT_LIMIT_AUTO (-1.0)

/*
 * Each run in a profile is one repetition. Needs profile.samples; the profiles must outlive it.
 * options are those that they were loaded with: with locks, idle waits are set apart.
 */
struct error *comparison_new(const struct profile *before, const struct profile *after,
			     const struct profile_options *options, double drift_limit,
			     struct comparison **comparison);
void comparison_free(struct comparison *comparison);

/* Judges a part of `whole`, such as a function's time below one of its callers. */
struct change change_of_part(const struct comparison *comparison, const struct change *whole,
			     double before, double after);

/* Indexes, to be freed: real changes before those within noise, each kind by falling size. */
uint32_t *changes_order(const struct change *changes, size_t count);
