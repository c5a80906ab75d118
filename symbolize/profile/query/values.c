#include "profile/query/values.h"

#include <assert.h>
#include <sys/param.h>

static int most_frequent_first(const void *left, const void *right)
{
	const struct value_count *a = left, *b = right;
	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return (a->value > b->value) - (a->value < b->value);
}

static bool looks_signed(const struct profile *profile, size_t column)
{
	for (size_t i = column; i < profile->values.count; i += profile->value_names.count)
		if ((int64_t)profile->values.at[i] < -(INT64_C(1) << 40))
			return false;
	return true;
}

struct value_range value_bucket(const struct value_summary *summary, unsigned nth)
{
	if (summary->is_signed && !nth)
		return (struct value_range){summary->min, UINT64_MAX,
					    summary->buckets[VALUE_BUCKETS - 1]};
	unsigned bits = nth - summary->is_signed;
	uint64_t from = bits ? UINT64_C(1) << (bits - 1) : 0;
	return (struct value_range){from, bits ? 2 * from - 1 : 0, summary->buckets[bits]};
}

struct value_summary profile_summarise_value(const struct profile *profile, size_t column)
{
	struct value_summary summary = {.is_signed = looks_signed(profile, column)};
	uint64_t flip = (uint64_t)summary.is_signed << 63; /* makes unsigned order the signed one */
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
		summary.min = i == column ? value : MIN(summary.min ^ flip, value ^ flip) ^ flip;
		summary.max = i == column ? value : MAX(summary.max ^ flip, value ^ flip) ^ flip;
		sum += summary.is_signed ? (double)(int64_t)value : (double)value;
	}
	intmap_free(&by_value);
	if (!summary.distinct.count)
		return summary;
	summary.mean = sum / (double)profile->sample_count;
	qsort(summary.distinct.at, summary.distinct.count, sizeof *summary.distinct.at,
	      most_frequent_first);
	return summary;
}
