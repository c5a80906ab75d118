/* Live bytes over time. It needs profile.blocks. */
#pragma once
#include "profile/profile.h"

/* One level for each time at which it changes, ascending. Release it with vector_free. */
struct heap_curve {
	struct heap_level *at;
	size_t count, capacity;
};

struct heap_curve heap_curve(const struct profile *profile);

/* The earliest of the highest levels that these blocks reach in the profile's window. */
struct heap_level heap_peak(const struct profile *profile, const struct heap_block *blocks,
			    size_t count);

static inline bool block_is_live(const struct heap_block *block, uint64_t time_ns)
{
	return block->time_ns <= time_ns && time_ns < block->end_ns;
}
