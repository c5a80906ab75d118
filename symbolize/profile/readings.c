#include "profile/readings.h"

#include <math.h>

#include "profile/sample_order.h"

/* The slowest kernel tick. A heavier sample stands for a stretch that was timed, not sampled. */
static const double coarsest_grain_ns = 10e6;

/* Without a period, allocations are sampled in strides that grow to this. */
static const double coarsest_grain_bytes = 512 << 10;

/* Where an item was last seen in the current thread. */
struct trail {
	size_t position;
	double if_alone; /* variance to take back should the next sample have the item too */
};

struct walk {
	struct reading *run;
	struct trail *trails;
	size_t position;
	double weight, variance;
	enum { PERIODIC, RANDOM, LUMP } draw;
};

/* Returns each process's run, numbered from 0, and how many there are. */
static uint32_t *number_runs(const struct profile *profile, size_t *count)
{
	struct intmap numbers = {0};
	uint32_t *run_of = xcalloc(profile->processes.count, sizeof *run_of), next = 0;
	for (size_t i = 0; i < profile->processes.count; i++) {
		uint32_t *number = intmap_slot(&numbers, profile->processes.at[i].run);
		if (*number == INTMAP_NONE)
			*number = next++;
		run_of[i] = *number;
	}
	intmap_free(&numbers);
	*count = next ? next : 1;
	return run_of;
}

size_t profile_run_count(const struct profile *profile)
{
	size_t count;
	free(number_runs(profile, &count));
	return count;
}

/* Of one sample, were it drawn at random. An event that records every occurrence has none. */
static double sample_variance(const struct profile *profile, double weight)
{
	double period = (double)profile->period;
	if (profile->unit == LOG_UNIT_NS)
		return weight * fmin(weight, fmax(period, coarsest_grain_ns));
	if (profile->unit == LOG_UNIT_BYTES && period == 1)
		return weight * fmin(weight, coarsest_grain_bytes);
	return weight * fmax(period - 1, 0);
}

/*
 * Samples come at a fixed period, so a long stretch in one function is off only at its ends: by a
 * variance of 1/4 at most. Chance enters where functions alternate faster than the samples, and
 * shows as lone samples and lone gaps: random draws give np(1-p) of those, the binomial variance.
 */
static void count_item(struct walk *walk, size_t item)
{
	struct trail *trail = &walk->trails[item];
	struct reading *reading = &walk->run[item];
	size_t distance = walk->position - trail->position;
	if (distance == 0)
		return;
	reading->weight += walk->weight;
	if (walk->draw == LUMP)
		reading->lumps += walk->variance;
	else if (walk->draw == RANDOM)
		reading->variance += walk->variance;
	else if (distance == 1)
		reading->variance -= trail->if_alone;
	else
		reading->variance += walk->variance * (0.25 + 1 + (distance == 2));
	*trail = (struct trail){walk->position,
				distance == 1 || walk->draw != PERIODIC ? 0 : walk->variance};
}

static void count_stack(struct walk *walk, const struct profile *profile,
			const uint32_t *function_of, uint32_t node)
{
	count_item(walk, self_item(function_of[node]));
	for (; node != PROFILE_NONE; node = profile->nodes.at[node].parent)
		count_item(walk, total_item(function_of[node]));
}

/* Returns the weight that no sample covers. */
static double count_samples(struct readings *readings, const struct profile *profile,
			    const uint32_t *run_of, const uint32_t *function_of)
{
	enum { FAR_APART = 3 };
	AUTO_FREE uint32_t *order = samples_by_thread(profile);
	AUTO_FREE struct trail *trails = xcalloc(readings->items, sizeof *trails);
	struct walk walk = {.trails = trails};
	bool is_cpu_time = profile_is_cpu_time(profile);
	double missed = 0;
	for (size_t i = 0, previous_thread = SIZE_MAX; i < profile->samples.count; i++) {
		const struct profile_sample *sample = &profile->samples.at[order[i]];
		const struct profile_thread *thread = &profile->threads.at[sample->thread];
		walk.position += sample->thread == previous_thread ? 1 : FAR_APART;
		previous_thread = sample->thread;
		walk.run = reading_in_run(readings, run_of[thread->process], 0);
		walk.weight = (double)sample->weight;
		walk.variance = sample_variance(profile, walk.weight);
		walk.draw = profile->unit == LOG_UNIT_BYTES ? RANDOM : PERIODIC;
		if (thread->tid == 0) {
			missed += walk.weight;
			walk.run[WHOLE_ITEM].weight += walk.weight;
		} else {
			readings->grain += walk.variance / fmax((double)profile->total_weight, 1);
			count_item(&walk, WHOLE_ITEM);
		}
		/* System time comes in lumps, each charged to whatever ran at a tick. */
		if (is_cpu_time && node_function(profile, sample->node)->kind == FUNCTION_PSEUDO)
			walk.draw = LUMP;
		count_stack(&walk, profile, function_of, sample->node);
	}
	return missed;
}

/*
 * Lumps, and samples that were missed (about two at a time), fall on functions at random. The whole
 * is exact all the same, so the more of it an item holds, the less they move it.
 */
static void add_chance(struct readings *readings, const struct profile *profile, double missed)
{
	double per_weight =
		missed / fmax((double)profile->total_weight, 1) * 2 * (double)profile->period;
	for (size_t run = 0; run < readings->runs; run++) {
		double whole = fmax(reading_in_run(readings, run, WHOLE_ITEM)->weight, 1);
		for (size_t item = 0; item < readings->items; item++) {
			struct reading *reading = reading_in_run(readings, run, item);
			reading->variance += (reading->lumps + per_weight * reading->weight) *
					     (1 - reading->weight / whole);
		}
	}
}

struct readings take_readings(const struct profile *profile, const struct matching *matching,
			      enum side side)
{
	struct readings readings = {.items = self_item(matching->functions.count)};
	AUTO_FREE uint32_t *run_of = number_runs(profile, &readings.runs);
	AUTO_FREE uint32_t *function_of = xcalloc(profile->nodes.count, sizeof *function_of);
	for (size_t i = 0; i < profile->nodes.count; i++)
		function_of[i] =
			matching->index[side]
				       [profile->frames.at[profile->nodes.at[i].frame].function];
	readings.by_run = xcalloc(readings.runs * readings.items, sizeof *readings.by_run);
	add_chance(&readings, profile, count_samples(&readings, profile, run_of, function_of));

	double runs = (double)readings.runs;
	readings.mean = xcalloc(readings.items, sizeof *readings.mean);
	for (size_t item = 0; item < readings.items; item++) {
		struct reading *mean = &readings.mean[item];
		for (size_t run = 0; run < readings.runs; run++) {
			mean->weight += reading_in_run(&readings, run, item)->weight;
			mean->variance += reading_in_run(&readings, run, item)->variance;
		}
		mean->weight /= runs;
		mean->variance /= runs * runs;
	}
	return readings;
}

void readings_free(struct readings *readings)
{
	free(readings->by_run);
	free(readings->mean);
}
