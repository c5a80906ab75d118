/* The distribution of one of the values that a probe recorded. */
#pragma once
#include "profile/profile.h"

struct value_count {
	uint64_t value, count;
};

enum { VALUE_BUCKETS = 65 };

struct value_summary {
	VECTOR(struct value_count) distinct; /* most frequent first; release with vector_free */
	bool is_signed; /* the top bit is set only in what looks like a small negative number */
	uint64_t min, max;
	double mean;
	uint64_t buckets[VALUE_BUCKETS]; /* [k] counts the values of k significant bits */
};

/* column indexes profile->value_names. */
struct value_summary profile_summarise_value(const struct profile *profile, size_t column);

struct value_range {
	uint64_t from, to, count;
};

/* The nth bucket in ascending order. Negative values share one. */
struct value_range value_bucket(const struct value_summary *summary, unsigned nth);
