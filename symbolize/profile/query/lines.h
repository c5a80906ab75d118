/* The source line that has most of a weight, for each of any number of keys. */
#pragma once
#include "base/intmap.h"
#include "profile/profile.h"

struct line_sum {
	const struct profile_frame *frame;
	uint64_t weight;
};

/* Start with all zero. */
struct hot_lines {
	VECTOR(struct line_sum) sums;
	struct intmap by_line, best_by_key;
};

void hot_lines_add(struct hot_lines *lines, uint64_t key, const struct profile_frame *frame,
		   uint64_t weight);

/* A frame on that line; NULL if none of the key's weight has a line. */
const struct profile_frame *hot_line(const struct hot_lines *lines, uint64_t key);

void hot_lines_free(struct hot_lines *lines);

/* The keys are pair_key(function, callee), with PROFILE_NONE as the callee of its own time. */
struct hot_lines profile_hot_lines(const struct profile *profile);
