#include "profile/diff/regressions.h"

static const double least_share = 0.005;

static bool exceeds(const struct comparison *comparison, const struct change *change, double limit)
{
	double growth = change->after - change->before;
	if (change->verdict != GREW || growth < least_share * comparison->whole.before)
		return false;
	if (change->before == 0)
		return comparison->whole.verdict == GREW &&
		       growth > limit * comparison->whole.before;
	return growth > limit * change->before;
}

static int compare_regressions(const void *left, const void *right)
{
	const struct regression *a = left, *b = right;
	double a_growth = a->change->after - a->change->before;
	double b_growth = b->change->after - b->change->before;
	if (a->is_self != b->is_self)
		return b->is_self - a->is_self;
	if (a_growth != b_growth)
		return a_growth < b_growth ? 1 : -1;
	return (a->function < b->function) - (a->function > b->function);
}

struct regressions find_regressions(const struct comparison *comparison, double limit)
{
	struct regressions result = {0};
	if (exceeds(comparison, &comparison->whole, limit))
		*vector_add(&result.found) =
			(struct regression){PROFILE_NONE, false, &comparison->whole};
	for (uint32_t i = 0; i < comparison->matching.functions.count; i++) {
		const struct change *self = &comparison->self[i], *total = &comparison->total[i];
		/* Self weight also grows when a callee is inlined, which costs nothing. */
		if (total->verdict == GREW && exceeds(comparison, self, limit))
			*vector_add(&result.found) = (struct regression){i, true, self};
		else if (exceeds(comparison, total, limit))
			*vector_add(&result.found) = (struct regression){i, false, total};
	}
	if (result.found.count)
		qsort(result.found.at, result.found.count, sizeof(struct regression),
		      compare_regressions);
	return result;
}
