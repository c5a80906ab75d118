/* Each function's weight in each run of one side, and how precisely sampling measured it. */
#pragma once
#include "profile/diff/match.h"

struct reading {
	double weight;
	double variance; /* from sampling alone */
	double lumps;	 /* the variance of its system time, while that is being summed */
};

/* An item is one of a function's weights, or the whole run. compare.h describes them. */
enum { WHOLE_ITEM };
enum measure { SELF, TOTAL, CHARGED, BLAMED, MEASURES };

static inline size_t item_of(size_t function, enum measure measure)
{
	return 1 + MEASURES * function + measure;
}

static inline size_t self_item(size_t function)
{
	return item_of(function, SELF);
}

struct readings {
	size_t runs, items;
	struct reading *by_run; /* runs times items */
	struct reading *mean;	/* for each item */
	double missed;		/* the weight per run that no sample covers */
	double grain;		/* the typical weight that one sample stands for */
};

/* How many runs the profile merges; at least 1. */
size_t profile_run_count(const struct profile *profile);

/* is_idle may be NULL, or has the samples that are neither charged nor blamed. */
struct readings take_readings(const struct profile *profile, const struct matching *matching,
			      enum side side, enum profile_frames frames, const bool *is_idle);
void readings_free(struct readings *readings);

static inline struct reading *reading_in_run(const struct readings *readings, size_t run,
					     size_t item)
{
	return &readings->by_run[run * readings->items + item];
}
