#include "profile/diff/readings.h"

#include <math.h>

#include "log/file.h"
#include "profile/diff/charges.h"
#include "profile/query/sample_order.h"

/* The slowest kernel tick: how well a long wait, or time that no sample covers, is known. */
static const double coarsest_grain_ns = 10e6;

static const double at_each_end = 1.0 / 8;

/* Where an item was last seen in the current thread. */
struct trail {
	size_t position;
	bool is_closed;
	double if_alone; /* variance to take back should the next sample have the item too */
};

/* Whom each sample counts for. */
struct payers {
	const struct profile *profile;
	const uint32_t *matched; /* by the profile's function */
	const struct answerable *charges;
	const bool *is_idle;
};

struct walk {
	struct reading *run;
	struct trail *trails;
	size_t position;
	double weight, variance;
	enum { PERIODIC, RANDOM, LUMP } draw;
};

/* A recording that is given twice, or beside its pack, must not pass for a run twice as long. */
static uint64_t run_key(struct intmap *copies, const struct profile_process *process)
{
	uint32_t *copy = intmap_slot(copies, image_key(&process->header));
	*copy = *copy == INTMAP_NONE ? 0 : *copy + 1;
	return hash_mix(hash_mix(1, process->run), *copy);
}

/* Returns each process's run, numbered from 0, and how many there are. */
static uint32_t *number_runs(const struct profile *profile, size_t *count)
{
	struct intmap numbers = {0}, copies = {0};
	uint32_t *run_of = xcalloc(profile->processes.count, sizeof *run_of), next = 0;
	for (size_t i = 0; i < profile->processes.count; i++) {
		uint32_t *number =
			intmap_slot(&numbers, run_key(&copies, &profile->processes.at[i]));
		if (*number == INTMAP_NONE)
			*number = next++;
		run_of[i] = *number;
	}
	intmap_free(&numbers);
	intmap_free(&copies);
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
static double sample_variance(const struct profile *profile, double weight, bool is_unattributed)
{
	double period = (double)profile->period;
	/* Without a period, allocations are sampled in strides that grow to this. */
	const double longest_stride = 512 << 10;
	if (profile->unit == LOG_UNIT_BYTES && period == 1)
		return weight * fmin(weight, longest_stride);
	/* A counter that aims at a frequency changes its period, and each sample weighs its own. */
	if (profile->unit == LOG_UNIT_COUNT && !is_unattributed)
		period = fmax(period, weight);
	if (profile->unit != LOG_UNIT_NS)
		return weight * fmax(period - 1, 0);
	bool was_timed = is_unattributed || !profile_is_cpu_time(profile);
	/* On a busy machine a CPU timer can be many ticks late, and one stack gets them all. */
	return weight * (was_timed ? fmin(weight, fmax(period, coarsest_grain_ns)) : weight);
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
		reading->variance += walk->variance * (at_each_end + 1 + (distance == 2));
	*trail = (struct trail){walk->position, false,
				distance == 1 || walk->draw != PERIODIC ? 0 : walk->variance};
}

/* The sample after a stretch holds the rest of that stretch. */
static void close_item(struct walk *walk, size_t item)
{
	struct trail *trail = &walk->trails[item];
	if (trail->position + 1 != walk->position || trail->is_closed)
		return;
	trail->is_closed = true;
	walk->run[item].variance += walk->variance * at_each_end;
}

static void visit_stack(struct walk *walk, const struct payers *payers, size_t sample,
			void (*visit)(struct walk *walk, size_t item))
{
	const struct profile *profile = payers->profile;
	const uint32_t *matched = payers->matched;
	uint32_t node = profile->samples.at[sample].node;
	/* That time without a stack has another cause than before is no change in the program. */
	while (node_is_unattributed(profile, node) &&
	       profile->nodes.at[node].parent != PROFILE_NONE)
		node = profile->nodes.at[node].parent;
	visit(walk, self_item(matched[node_frame(profile, node)->function]));
	if (!payers->is_idle || !payers->is_idle[sample]) {
		visit(walk, item_of(matched[payers->charges[node].row], CHARGED));
		visit(walk, item_of(matched[payers->charges[node].own], BLAMED));
	}
	for (; node != PROFILE_NONE; node = profile->nodes.at[node].parent)
		visit(walk, item_of(matched[node_frame(profile, node)->function], TOTAL));
}

/* Returns the weight that no sample covers. */
static double count_samples(struct readings *readings, const struct profile *profile,
			    const uint32_t *run_of, const struct payers *payers)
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
		bool is_unattributed = node_is_unattributed(profile, sample->node);
		walk.variance = sample_variance(profile, walk.weight, is_unattributed);
		walk.draw = profile->unit == LOG_UNIT_BYTES ? RANDOM : PERIODIC;
		if (is_unattributed) {
			missed += walk.weight;
			walk.run[WHOLE_ITEM].weight += walk.weight;
		} else {
			readings->grain += walk.variance / fmax((double)profile->total_weight, 1);
			count_item(&walk, WHOLE_ITEM);
		}
		/* System time comes in lumps, each charged to whatever ran at a tick. */
		if (is_cpu_time && node_function(profile, sample->node)->kind == FUNCTION_PSEUDO)
			walk.draw = LUMP;
		visit_stack(&walk, payers, order[i], count_item);
		if (i && walk.draw != RANDOM)
			visit_stack(&walk, payers, order[i - 1], close_item);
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
			      enum side side, enum profile_frames frames, const bool *is_idle)
{
	struct readings readings = {.items = self_item(matching->functions.count)};
	AUTO_FREE uint32_t *run_of = number_runs(profile, &readings.runs);
	AUTO_FREE struct answerable *charges = profile_charges(profile, frames);
	struct payers payers = {profile, matching->index[side], charges, is_idle};
	readings.by_run = xcalloc(readings.runs * readings.items, sizeof *readings.by_run);
	double missed = count_samples(&readings, profile, run_of, &payers);
	add_chance(&readings, profile, missed);

	double runs = (double)readings.runs;
	readings.missed = missed / runs;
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
