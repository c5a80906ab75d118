#include "profile/query/heap.h"

static int by_time(const void *left, const void *right)
{
	const struct heap_level *a = left, *b = right;
	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static struct heap_curve curve_of(const struct heap_block *blocks, size_t count)
{
	/* First the changes, where a free wraps around; then their running sum, in place. */
	struct heap_curve curve = {0};
	for (size_t i = 0; i < count; i++) {
		const struct heap_block *block = &blocks[i];
		*vector_add(&curve) = (struct heap_level){block->time_ns, block->weight};
		if (block->end_ns != UINT64_MAX)
			*vector_add(&curve) = (struct heap_level){block->end_ns, -block->weight};
	}
	if (!curve.count)
		return curve;
	qsort(curve.at, curve.count, sizeof *curve.at, by_time);
	size_t last = 0;
	for (size_t i = 1; i < curve.count; i++) {
		struct heap_level level = {curve.at[i].time_ns,
					   curve.at[last].bytes + curve.at[i].bytes};
		last += level.time_ns != curve.at[last].time_ns;
		curve.at[last] = level;
	}
	curve.count = last + 1;
	return curve;
}

struct heap_curve heap_curve(const struct profile *profile)
{
	return curve_of(profile->blocks.at, profile->blocks.count);
}

struct heap_level heap_peak(const struct profile *profile, const struct heap_block *blocks,
			    size_t count)
{
	struct heap_curve curve = curve_of(blocks, count);
	struct heap_level peak = {profile->from_ns, 0};
	for (size_t i = 0; i < curve.count && curve.at[i].time_ns < profile->to_ns; i++) {
		if (curve.at[i].time_ns <= profile->from_ns)
			peak.bytes = curve.at[i].bytes;
		else if (curve.at[i].bytes > peak.bytes)
			peak = curve.at[i];
	}
	vector_free(&curve);
	return peak;
}
