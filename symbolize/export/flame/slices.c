#include "export/flame/slices.h"

#include <sys/param.h>

#include "profile/query/sample_order.h"

/* A long recording gets fewer slices, so that its page does not grow with every sample. */
enum { MOST_SLICES = 1000, FEWEST_SLICES = 10, MOST_CELLS = 2000000, SHORTEST_SLICE_NS = 1000000 };

/* 1, 2, 5, 10, 20...: the edges of a selection are then times that a user can type. */
static uint64_t next_round_number(uint64_t number)
{
	uint64_t digit = number;
	while (digit >= 10)
		digit /= 10;
	return digit == 2 ? number / 2 * 5 : number * 2;
}

uint32_t slice_at(const struct timeline *timeline, uint64_t time_ns)
{
	return (MAX(time_ns, timeline->start_ns) - timeline->start_ns) / timeline->slice_ns;
}

static void add_to_cell(struct timeline *timeline, uint32_t slice, uint32_t node, uint64_t weight)
{
	size_t *latest = &timeline->latest_cell[node];
	if (*latest <= timeline->first_cell || timeline->cells.at[*latest - 1].slice != slice) {
		*vector_add(&timeline->cells) = (struct cell){slice, node, 0};
		*latest = timeline->cells.count;
	}
	timeline->cells.at[*latest - 1].weight += weight;
}

/* The first and the last nanosecond of a sample. One of wall time covers the time before it. */
struct extent {
	uint64_t first_ns, last_ns;
};

static struct extent extent_of(const struct profile_sample *sample, bool is_wall)
{
	uint64_t covered_ns = is_wall ? MIN(sample->weight, sample->time_ns) : 0;
	return (struct extent){sample->time_ns - covered_ns, sample->time_ns - (covered_ns > 0)};
}

static void add_sample(struct timeline *timeline, struct extent extent, uint32_t node,
		       uint64_t weight)
{
	uint32_t first = slice_at(timeline, extent.first_ns),
		 last = slice_at(timeline, extent.last_ns);
	if (first == last) {
		add_to_cell(timeline, first, node, weight);
		return;
	}
	uint64_t tail = extent.last_ns + 1 - (timeline->start_ns + last * timeline->slice_ns);
	add_to_cell(timeline, first, node, weight - tail - (last - first - 1) * timeline->slice_ns);
	if (last - first > 1)
		*vector_add(&timeline->spans) = (struct span){first + 1, last, node};
	add_to_cell(timeline, last, node, tail);
}

static void fill_cells(struct timeline *timeline, const struct flame_tree *tree,
		       const uint32_t *order, const bool *idle)
{
	const struct profile *profile = tree->profile;
	bool is_wall = profile_is_wall_time(profile);
	timeline->latest_cell = xcalloc(tree->nodes.count, sizeof *timeline->latest_cell);
	timeline->cells.count = timeline->spans.count = 0;
	for (size_t series = 0, first = 0; series < SERIES_PER_THREAD * profile->threads.count;
	     series++) {
		bool takes_idle = series % SERIES_PER_THREAD;
		size_t i = first;
		timeline->first_cell = timeline->cells.count;
		for (; i < profile->samples.count; i++) {
			const struct profile_sample *sample = &profile->samples.at[order[i]];
			if (sample->thread != series / SERIES_PER_THREAD)
				break;
			if ((idle && idle[order[i]]) == takes_idle)
				add_sample(timeline, extent_of(sample, is_wall),
					   tree->node_of[sample->node], sample->weight);
		}
		first = takes_idle ? i : first;
		timeline->series[series + 1] =
			(struct series){timeline->cells.count, timeline->spans.count};
	}
	free(timeline->latest_cell);
}

static struct extent extent_of_all(const struct profile *profile)
{
	/* Blocks live on after the last sample. */
	if (profile->blocks.count)
		return (struct extent){
			profile->from_ns,
			MAX(profile->from_ns,
			    profile->to_ns - (profile->to_ns < profile->duration_ns))};
	bool is_wall = profile_is_wall_time(profile);
	struct extent all = {profile->samples.count ? UINT64_MAX : 0, 0};
	for (size_t i = 0; i < profile->samples.count; i++) {
		struct extent one = extent_of(&profile->samples.at[i], is_wall);
		all = (struct extent){MIN(all.first_ns, one.first_ns),
				      MAX(all.last_ns, one.last_ns)};
	}
	return all;
}

struct timeline slice_samples(const struct flame_tree *tree, const bool *idle)
{
	const struct profile *profile = tree->profile;
	struct extent all = extent_of_all(profile);
	AUTO_FREE uint32_t *order = samples_by_thread(profile);
	struct timeline timeline = {
		.slice_ns = SHORTEST_SLICE_NS,
		.series = xcalloc(SERIES_PER_THREAD * profile->threads.count + 1,
				  sizeof *timeline.series),
	};
	for (;; timeline.slice_ns = next_round_number(timeline.slice_ns)) {
		timeline.start_ns = all.first_ns - all.first_ns % timeline.slice_ns;
		timeline.slices = (all.last_ns - timeline.start_ns) / timeline.slice_ns + 1;
		if (timeline.slices > MOST_SLICES)
			continue;
		fill_cells(&timeline, tree, order, idle);
		if (timeline.cells.count + timeline.spans.count <= MOST_CELLS ||
		    timeline.slices <= FEWEST_SLICES * 5 / 2)
			return timeline;
	}
}

void timeline_free(struct timeline *timeline)
{
	vector_free(&timeline->cells);
	vector_free(&timeline->spans);
	free(timeline->series);
}
