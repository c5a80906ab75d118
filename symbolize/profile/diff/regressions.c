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
	if (a->suspicion != b->suspicion)
		return (int)a->suspicion - (int)b->suspicion;
	if (a->growth != b->growth)
		return a->growth < b->growth ? 1 : -1;
	return (a->function < b->function) - (a->function > b->function);
}

static double growth_of(const struct change *change)
{
	return change->after - change->before;
}

/* A function that has only had its callee inlined has no larger total. */
bool is_to_blame(const struct comparison *comparison, uint32_t function)
{
	const struct change *blamed = &comparison->blamed[function];
	return comparison->matching.functions.at[function].is_own && blamed->verdict == GREW &&
	       growth_of(&comparison->total[function]) > growth_of(blamed) / 2;
}

/* Its change is NULL unless it fails the gate. */
static struct regression examine(const struct comparison *comparison, uint32_t function,
				 double limit)
{
	const struct change *self = &comparison->self[function],
			    *total = &comparison->total[function];
	bool is_pseudo = comparison->matching.functions.at[function].kind == FUNCTION_PSEUDO;
	/* Self weight also grows when a callee is inlined, which costs nothing. */
	if (total->verdict == GREW && exceeds(comparison, self, limit))
		return (struct regression){function, "self", self,
					   is_pseudo ? GREW_IN_PASSING : GREW_ITSELF,
					   growth_of(self)};
	return (struct regression){function, "total",
				   exceeds(comparison, total, limit) ? total : NULL,
				   GREW_IN_PASSING, growth_of(total)};
}

struct regressions find_regressions(const struct comparison *comparison, double limit)
{
	struct regressions result = {0};
	bool has_failed = exceeds(comparison, &comparison->whole, limit);
	if (has_failed)
		*vector_add(&result.found) = (struct regression){
			PROFILE_NONE, "total", &comparison->whole, .suspicion = GREW_OVERALL};
	for (uint32_t i = 0; i < comparison->matching.functions.count; i++) {
		struct regression found = examine(comparison, i, limit);
		const struct change *blamed = &comparison->blamed[i];
		has_failed |= found.change != NULL;
		if (is_to_blame(comparison, i) && exceeds(comparison, blamed, limit))
			found = (struct regression){i, found.change ? found.measure : "blamed",
						    found.change ?: blamed, GREW_IN_OWN_CODE,
						    growth_of(blamed)};
		if (found.change)
			*vector_add(&result.found) = found;
	}
	/* Blame rests on a guess at what the program's own code is, so it fails no gate alone. */
	if (!has_failed)
		result.found.count = 0;
	if (result.found.count)
		qsort(result.found.at, result.found.count, sizeof(struct regression),
		      compare_regressions);
	return result;
}
