#include "export/flame/timeline.h"

#include "profile/query/sample_order.h"

/* A long recording gets fewer slices, so that its page does not grow with every sample. */
enum { MOST_SLICES = 1000, FEWEST_SLICES = 10, MOST_CELLS = 2000000, SHORTEST_SLICE_NS = 1000000 };

struct cell {
	uint32_t slice, node;
	uint64_t weight;
};

struct timeline {
	uint64_t start_ns, slice_ns, slices;
	VECTOR(struct cell) cells;
	size_t *thread_end; /* for each thread, where its cells end */
};

/* 1, 2, 5, 10, 20...: the edges of a selection are then times that a user can type. */
static uint64_t next_round_number(uint64_t number)
{
	uint64_t digit = number;
	while (digit >= 10)
		digit /= 10;
	return digit == 2 ? number / 2 * 5 : number * 2;
}

static void fill_cells(struct timeline *timeline, const struct flame_tree *tree,
		       const uint32_t *order)
{
	const struct profile *profile = tree->profile;
	/* For each node, one more than the index of its latest cell. */
	AUTO_FREE size_t *latest = xcalloc(tree->nodes.count, sizeof *latest);
	timeline->cells.count = 0;
	for (size_t thread = 0, i = 0; thread < profile->threads.count; thread++) {
		size_t first_cell = timeline->cells.count;
		for (; i < profile->samples.count; i++) {
			const struct profile_sample *sample = &profile->samples.at[order[i]];
			if (sample->thread != thread)
				break;
			uint32_t node = tree->node_of[sample->node];
			uint32_t slice =
				(sample->time_ns - timeline->start_ns) / timeline->slice_ns;
			if (latest[node] <= first_cell ||
			    timeline->cells.at[latest[node] - 1].slice != slice) {
				*vector_add(&timeline->cells) = (struct cell){slice, node, 0};
				latest[node] = timeline->cells.count;
			}
			timeline->cells.at[latest[node] - 1].weight += sample->weight;
		}
		timeline->thread_end[thread] = timeline->cells.count;
	}
}

static struct timeline slice_samples(const struct flame_tree *tree)
{
	const struct profile *profile = tree->profile;
	uint64_t first_ns = profile->samples.count ? UINT64_MAX : 0, last_ns = 0;
	for (size_t i = 0; i < profile->samples.count; i++) {
		uint64_t time_ns = profile->samples.at[i].time_ns;
		first_ns = time_ns < first_ns ? time_ns : first_ns;
		last_ns = time_ns > last_ns ? time_ns : last_ns;
	}
	AUTO_FREE uint32_t *order = samples_by_thread(profile);
	struct timeline timeline = {
		.slice_ns = SHORTEST_SLICE_NS,
		.thread_end = xcalloc(profile->threads.count, sizeof(size_t)),
	};
	for (;; timeline.slice_ns = next_round_number(timeline.slice_ns)) {
		timeline.start_ns = first_ns - first_ns % timeline.slice_ns;
		timeline.slices = (last_ns - timeline.start_ns) / timeline.slice_ns + 1;
		if (timeline.slices > MOST_SLICES)
			continue;
		fill_cells(&timeline, tree, order);
		if (timeline.cells.count <= MOST_CELLS || timeline.slices <= FEWEST_SLICES * 5 / 2)
			return timeline;
	}
}

/* Nearly all weights are a few multiples of the period, each many digits long. */
struct weights {
	VECTOR(uint64_t) distinct;
	struct intmap index;
};

static void write_cells(struct json *json, const struct timeline *timeline, size_t thread,
			struct weights *weights)
{
	int64_t slice = 0;
	json_begin_array(json, "cells");
	for (size_t i = thread ? timeline->thread_end[thread - 1] : 0;
	     i < timeline->thread_end[thread]; i++) {
		const struct cell *cell = &timeline->cells.at[i];
		uint32_t *weight = intmap_slot(&weights->index, cell->weight);
		if (*weight == INTMAP_NONE) {
			*weight = (uint32_t)weights->distinct.count;
			*vector_add(&weights->distinct) = cell->weight;
		}
		json_int(json, NULL, cell->slice - slice);
		json_uint(json, NULL, cell->node);
		json_uint(json, NULL, *weight);
		slice = cell->slice;
	}
	json_end_array(json);
}

static void write_threads(struct json *json, const struct profile *profile,
			  const struct timeline *timeline)
{
	struct weights weights = {0};
	json_begin_array(json, "threads");
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.at[i];
		json_begin_object(json, NULL);
		json_uint(json, "process", thread->process);
		json_uint(json, "tid", thread->tid);
		json_string(json, "name", thread->name);
		json_string(json, "label", thread->label);
		write_cells(json, timeline, i, &weights);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "weights");
	for (size_t i = 0; i < weights.distinct.count; i++)
		json_uint(json, NULL, weights.distinct.at[i]);
	json_end_array(json);
	vector_free(&weights.distinct);
	intmap_free(&weights.index);
}

void flame_write_timeline(struct json *json, const struct flame_tree *tree)
{
	struct timeline timeline = slice_samples(tree);
	json_begin_object(json, "timeline");
	json_uint(json, "startNs", timeline.start_ns);
	json_uint(json, "sliceNs", timeline.slice_ns);
	json_uint(json, "slices", timeline.slices);
	json_end_object(json);
	write_threads(json, tree->profile, &timeline);
	vector_free(&timeline.cells);
	free(timeline.thread_end);
}
