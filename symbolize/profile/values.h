/* The distribution of one of the values that a probe recorded. */
#pragma once
#include "profile/profile.h"

struct value_count {
	uint64_t value, count;
};

enum { VALUE_BUCKETS = 65 };

struct value_summary {
	VECTOR(struct value_count) distinct; /* most frequent first; release with vector_free */
	uint64_t min, max;
	double mean;
	uint64_t buckets[VALUE_BUCKETS]; /* [k] counts the values of k significant bits */
};

/* column indexes profile->value_names. */
struct value_summary profile_summarise_value(const struct profile *profile, size_t column);

static inline uint64_t bucket_first(unsigned bucket)
{
	return bucket ? UINT64_C(1) << (bucket - 1) : 0;
}

static inline uint64_t bucket_last(unsigned bucket)
{
	return bucket ? 2 * bucket_first(bucket) - 1 : 0;
}
