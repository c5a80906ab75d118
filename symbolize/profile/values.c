#include "profile/values.h"

#include <assert.h>
#include <sys/param.h>

static int most_frequent_first(const void *left, const void *right)
{
	const struct value_count *a = left, *b = right;
	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return (a->value > b->value) - (a->value < b->value);
}

struct value_summary profile_summarise_value(const struct profile *profile, size_t column)
{
	struct value_summary summary = {.min = profile->sample_count ? UINT64_MAX : 0};
	struct intmap by_value = {0};
	double sum = 0;
	for (size_t i = column; i < profile->values.count; i += profile->value_names.count) {
		uint64_t value = profile->values.at[i];
		uint32_t *index = intmap_slot(&by_value, value);
		if (*index == INTMAP_NONE) {
			*index = (uint32_t)summary.distinct.count;
			*vector_add(&summary.distinct) = (struct value_count){value, 0};
		}
		assert(summary.distinct.at);
		summary.distinct.at[*index].count++;
		summary.buckets[value ? 64 - __builtin_clzll(value) : 0]++;
		summary.min = MIN(summary.min, value);
		summary.max = MAX(summary.max, value);
		sum += (double)value;
	}
	intmap_free(&by_value);
	if (!summary.distinct.count)
		return summary;
	summary.mean = sum / (double)profile->sample_count;
	qsort(summary.distinct.at, summary.distinct.count, sizeof *summary.distinct.at,
	      most_frequent_first);
	return summary;
}
