#include "profile/diff/compare.h"

#include <math.h>
#include <string.h>

#include "profile/diff/drift.h"
#include "profile/query/idle.h"

/* The chance that a diff of two like profiles marks any function at all. */
static const double false_alarm_rate = 0.01;
/* How much a function's time differs between two runs on a quiet machine: caches, alignment. */
static const double least_time_scatter = 0.015;
/* Drift limits: assumed if runs are too few to measure one, and the least that is measured. */
static const double assumed_drift_limit = 0.12, least_drift_limit = 0.03;
/* The degrees of freedom from which the spread between runs is trusted: three runs a side. */
static const double enough_freedom = 4;

struct judge {
	struct comparison *comparison;
	struct readings sides[SIDES];
	struct drift drift;
	double deviations; /* the noise, in standard deviations */
	double freedom;	   /* degrees of freedom of a variance between runs */
	double least_scatter;
	bool trusts_spread;
};

/* The more items can stand out by chance, the further one must. */
static double deviations_for(const struct readings sides[SIDES])
{
	double tests = 1, deviations = 3;
	for (size_t item = 0; item < sides->items; item++) {
		/* The other measures mostly repeat these. */
		if (item != WHOLE_ITEM && (item - 1) % MEASURES > TOTAL)
			continue;
		struct reading a = sides[BEFORE].mean[item], b = sides[AFTER].mean[item];
		tests += a.weight + b.weight > deviations * sqrt(a.variance + b.variance);
	}
	while (tests * erfc(deviations / M_SQRT2) > false_alarm_rate)
		deviations += 0.01;
	return deviations;
}

/* With `at_equal_speed`, each run is first scaled so that everything else in it weighs the same. */
static double squares_between_runs(const struct readings *side, size_t item, bool at_equal_speed)
{
	double squares = 0, mean = side->mean[item].weight;
	double mean_rest = side->mean[WHOLE_ITEM].weight - mean;
	for (size_t run = 0; run < side->runs; run++) {
		double weight = reading_in_run(side, run, item)->weight;
		double rest = reading_in_run(side, run, WHOLE_ITEM)->weight - weight;
		double speed = at_equal_speed && mean_rest > 0 ? rest / mean_rest : 1;
		squares += pow(weight - mean * speed, 2);
	}
	return squares;
}

/* Of the difference of the means. Few runs give a rough figure, which is widened as Student's t. */
static double deviation_between_runs(const struct judge *judge, size_t item, bool at_equal_speed)
{
	if (!judge->freedom)
		return 0;
	double squares = 0, per_run = 0;
	for (enum side side = BEFORE; side < SIDES; side++) {
		squares += squares_between_runs(&judge->sides[side], item, at_equal_speed);
		per_run += 1 / (double)judge->sides[side].runs;
	}
	double widening = 1 + (pow(judge->deviations, 2) + 1) / (4 * (judge->freedom + 2));
	return widening * sqrt(squares / judge->freedom * per_run);
}

/* How far the change reaches past what drift and noise explain; negative if it does not. */
static double excess(const struct change *change)
{
	double drifted = change->before * (1 + change->drift);
	return fmax(change->after - fmax(change->before, drifted),
		    fmin(change->before, drifted) - change->after) -
	       change->noise;
}

static struct change judged(struct change change)
{
	change.verdict = WITHIN_NOISE;
	if (excess(&change) > 0)
		change.verdict = change.after > change.before ? GREW : SHRANK;
	return change;
}

static double clamped(double value, double limit)
{
	return fmax(-limit, fmin(limit, value));
}

/* What one side left unattributed and the other did not may all belong to this one item. */
static double misplaced(const struct judge *judge, size_t item)
{
	const struct readings *a = &judge->sides[BEFORE], *b = &judge->sides[AFTER];
	double found = a->missed - b->missed;
	if (item == WHOLE_ITEM)
		return 0;
	return fmax(0, b->mean[item].weight > a->mean[item].weight ? found : -found);
}

/* `against_others` takes the machine's speed from the other functions, not from this one's runs. */
static struct change measure(const struct judge *judge, size_t item, bool against_others)
{
	const struct comparison *comparison = judge->comparison;
	struct reading a = judge->sides[BEFORE].mean[item], b = judge->sides[AFTER].mean[item];
	double variance = a.variance + b.variance;
	double observed = deviation_between_runs(judge, item, false);
	if (against_others && comparison->drift_limit > 0 && judge->drift.witnesses > 0) {
		/* A sample that chance gives to this item is missing from the witnesses. */
		variance *= 1 + fmin(1, a.weight / judge->drift.witnesses);
		observed = fmin(observed, deviation_between_runs(judge, item, true));
	}
	double scatter = against_others ? judge->drift.scatter : judge->least_scatter;
	variance += pow(scatter * fmin(a.weight, b.weight), 2);
	return judged((struct change){
		.before = a.weight,
		.after = b.weight,
		.drift = against_others ? comparison->drift
					: clamped(comparison->drift, least_drift_limit),
		.noise =
			judge->deviations * fmax(sqrt(variance), observed) + misplaced(judge, item),
	});
}

/* A busy machine slows some code and not other code: a steady function needs no witnesses. */
static struct change change_of(const struct judge *judge, size_t item)
{
	struct change among_others = measure(judge, item, true);
	if (!judge->trusts_spread)
		return among_others;
	struct change alone = measure(judge, item, false);
	return excess(&alone) > excess(&among_others) ? alone : among_others;
}

struct change change_of_part(const struct comparison *comparison, const struct change *whole,
			     double before, double after)
{
	double share = fmin(1, (before + after) / (whole->before + whole->after));
	double variance =
		share * pow(whole->noise, 2) + (1 - share) * comparison->grain * (before + after);
	return judged((struct change){
		.before = before, .after = after, .drift = whole->drift, .noise = sqrt(variance)});
}

static double choose_drift_limit(const struct judge *judge)
{
	double whole = judge->sides[BEFORE].mean[WHOLE_ITEM].weight;
	if (judge->comparison->profiles[AFTER]->unit != LOG_UNIT_NS || !whole)
		return 0;
	double measured =
		judge->deviations * deviation_between_runs(judge, WHOLE_ITEM, false) / whole;
	return fmax(measured, judge->trusts_spread ? least_drift_limit : assumed_drift_limit);
}

static void read_sides(struct judge *judge, const struct profile_options *options)
{
	struct comparison *comparison = judge->comparison;
	bool *is_idle[SIDES] = {0};
	for (enum side side = BEFORE; side < SIDES; side++)
		if (options->locks && profile_is_wall_time(comparison->profiles[side]))
			is_idle[side] = profile_idle_samples(comparison->profiles[side]);
	/* Waits that were left out on one side only would look like a change. */
	comparison->lacks_idle = is_idle[BEFORE] && is_idle[AFTER];
	for (enum side side = BEFORE; side < SIDES; side++) {
		judge->sides[side] = take_readings(comparison->profiles[side],
						   &comparison->matching, side, options->frames,
						   comparison->lacks_idle ? is_idle[side] : NULL);
		free(is_idle[side]);
	}
}

static struct change *changes_in(const struct judge *judge, enum measure which)
{
	size_t count = judge->comparison->matching.functions.count;
	struct change *changes = xcalloc(count, sizeof *changes);
	for (size_t i = 0; i < count; i++)
		changes[i] = change_of(judge, item_of(i, which));
	return changes;
}

static void judge_functions(struct comparison *comparison, const struct profile_options *options,
			    double drift_limit)
{
	struct judge judge = {.comparison = comparison};
	read_sides(&judge, options);
	double per_run = 0, grain = 0;
	for (enum side side = BEFORE; side < SIDES; side++) {
		double runs = (double)comparison->runs[side];
		judge.freedom += runs - 1;
		per_run += 1 / runs / SIDES;
		grain += judge.sides[side].grain / runs / SIDES;
	}
	if (comparison->profiles[AFTER]->unit == LOG_UNIT_NS)
		judge.least_scatter = least_time_scatter * sqrt(per_run);
	judge.trusts_spread = drift_limit < 0 && judge.freedom >= enough_freedom;
	judge.drift = estimate_drift(judge.sides, judge.least_scatter);
	judge.deviations = deviations_for(judge.sides);

	comparison->grain = grain * pow(judge.deviations, 2);
	comparison->shift = judge.drift.shift;
	comparison->drift_limit = drift_limit < 0 ? choose_drift_limit(&judge) : drift_limit;
	comparison->drift = clamped(comparison->shift, comparison->drift_limit);

	comparison->whole = change_of(&judge, WHOLE_ITEM);
	comparison->self = changes_in(&judge, SELF);
	comparison->total = changes_in(&judge, TOTAL);
	comparison->charged = changes_in(&judge, CHARGED);
	comparison->blamed = changes_in(&judge, BLAMED);
	readings_free(&judge.sides[BEFORE]);
	readings_free(&judge.sides[AFTER]);
}

struct error *comparison_new(const struct profile *before, const struct profile *after,
			     const struct profile_options *options, double drift_limit,
			     struct comparison **result)
{
	if (strcmp(before->event, after->event) != 0 || before->unit != after->unit)
		return error_with_remedy(
			"name an event that both have with --event, or record again",
			"cannot compare a recording of %s with one of %s", before->event,
			after->event);
	struct comparison comparison = {
		.profiles = {before, after},
		.runs = {profile_run_count(before), profile_run_count(after)},
	};
	if (comparison.runs[BEFORE] > COMPARISON_MAX_RUNS ||
	    comparison.runs[AFTER] > COMPARISON_MAX_RUNS)
		return error_with_remedy("give fewer recordings", "a side has more than %d runs",
					 COMPARISON_MAX_RUNS);
	comparison.matching = match_functions(comparison.profiles);
	judge_functions(&comparison, options, drift_limit);
	*result = memcpy(xmalloc(sizeof comparison), &comparison, sizeof comparison);
	return NULL;
}

void comparison_free(struct comparison *comparison)
{
	matching_free(&comparison->matching);
	free(comparison->self);
	free(comparison->total);
	free(comparison->charged);
	free(comparison->blamed);
	free(comparison);
}

static int compare_changes(const void *left, const void *right, void *changes)
{
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	const struct change *a = (struct change *)changes + i, *b = (struct change *)changes + j;
	double a_size = fabs(a->after - a->before), b_size = fabs(b->after - b->before);
	if ((a->verdict == WITHIN_NOISE) != (b->verdict == WITHIN_NOISE))
		return a->verdict == WITHIN_NOISE ? 1 : -1;
	return a_size != b_size ? (a_size < b_size) - (a_size > b_size) : (i > j) - (i < j);
}

uint32_t *changes_order(const struct change *changes, size_t count)
{
	uint32_t *order = xcalloc(count, sizeof *order);
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof *order, compare_changes, (void *)changes);
	return order;
}
