#include "export/flame/timeline.h"

#include <sys/param.h>

#include "profile/query/sample_order.h"

/* A long recording gets fewer slices, so that its page does not grow with every sample. */
enum { MOST_SLICES = 1000, FEWEST_SLICES = 10, MOST_CELLS = 2000000, SHORTEST_SLICE_NS = 1000000 };

struct cell {
	uint32_t slice, node;
	uint64_t weight;
};

/* Whole slices that one sample of wall time covers. */
struct span {
	uint32_t first_slice, end_slice, node;
};

struct series {
	size_t cells_end, spans_end;
};

struct timeline {
	uint64_t start_ns, slice_ns, slices;
	VECTOR(struct cell) cells;
	VECTOR(struct span) spans;
	struct series *series; /* one for each thread, after an empty one */
	size_t first_cell;     /* of the thread that is being filled in */
	size_t *latest_cell;   /* for each node, one more than an index */
};

/* 1, 2, 5, 10, 20...: the edges of a selection are then times that a user can type. */
static uint64_t next_round_number(uint64_t number)
{
	uint64_t digit = number;
	while (digit >= 10)
		digit /= 10;
	return digit == 2 ? number / 2 * 5 : number * 2;
}

static uint32_t slice_at(const struct timeline *timeline, uint64_t time_ns)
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
		       const uint32_t *order)
{
	const struct profile *profile = tree->profile;
	bool is_wall = profile_is_wall_time(profile);
	timeline->latest_cell = xcalloc(tree->nodes.count, sizeof *timeline->latest_cell);
	timeline->cells.count = timeline->spans.count = 0;
	for (size_t thread = 0, i = 0; thread < profile->threads.count; thread++) {
		timeline->first_cell = timeline->cells.count;
		for (; i < profile->samples.count; i++) {
			const struct profile_sample *sample = &profile->samples.at[order[i]];
			if (sample->thread != thread)
				break;
			add_sample(timeline, extent_of(sample, is_wall),
				   tree->node_of[sample->node], sample->weight);
		}
		timeline->series[thread + 1] =
			(struct series){timeline->cells.count, timeline->spans.count};
	}
	free(timeline->latest_cell);
}

static struct extent extent_of_all(const struct profile *profile)
{
	bool is_wall = profile_is_wall_time(profile);
	struct extent all = {profile->samples.count ? UINT64_MAX : 0, 0};
	for (size_t i = 0; i < profile->samples.count; i++) {
		struct extent one = extent_of(&profile->samples.at[i], is_wall);
		all = (struct extent){MIN(all.first_ns, one.first_ns),
				      MAX(all.last_ns, one.last_ns)};
	}
	return all;
}

static struct timeline slice_samples(const struct flame_tree *tree)
{
	const struct profile *profile = tree->profile;
	struct extent all = extent_of_all(profile);
	AUTO_FREE uint32_t *order = samples_by_thread(profile);
	struct timeline timeline = {
		.slice_ns = SHORTEST_SLICE_NS,
		.series = xcalloc(profile->threads.count + 1, sizeof *timeline.series),
	};
	for (;; timeline.slice_ns = next_round_number(timeline.slice_ns)) {
		timeline.start_ns = all.first_ns - all.first_ns % timeline.slice_ns;
		timeline.slices = (all.last_ns - timeline.start_ns) / timeline.slice_ns + 1;
		if (timeline.slices > MOST_SLICES)
			continue;
		fill_cells(&timeline, tree, order);
		if (timeline.cells.count + timeline.spans.count <= MOST_CELLS ||
		    timeline.slices <= FEWEST_SLICES * 5 / 2)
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
	const struct series *series = &timeline->series[thread];
	int64_t slice = 0;
	json_begin_array(json, "cells");
	for (size_t i = series->cells_end; i < series[1].cells_end; i++) {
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
	json_begin_array(json, "spans");
	for (size_t i = series->spans_end; i < series[1].spans_end; i++) {
		json_uint(json, NULL, timeline->spans.at[i].first_slice);
		json_uint(json, NULL, timeline->spans.at[i].end_slice);
		json_uint(json, NULL, timeline->spans.at[i].node);
	}
	json_end_array(json);
}

/* Writes one entry for all that a process executed. Returns the entry of each image. */
static uint32_t *write_processes(struct json *json, const struct profile *profile)
{
	size_t count = profile->processes.count;
	uint32_t *entry_of = xcalloc(count, sizeof *entry_of);
	AUTO_FREE const struct profile_process **busiest = xcalloc(count, sizeof *busiest);
	struct string_pool keys = {0};
	for (size_t i = 0; i < count; i++) {
		const struct profile_process *image = &profile->processes.at[i];
		const uint64_t key[] = {image->run, image->header.pid_namespace, image->pid};
		entry_of[i] = intern_bytes(&keys, key, sizeof key);
		if (!busiest[entry_of[i]] || image->weight >= busiest[entry_of[i]]->weight)
			busiest[entry_of[i]] = image;
	}
	json_begin_array(json, "processes");
	for (size_t i = 0; i < keys.strings.count; i++) {
		json_begin_object(json, NULL);
		json_uint(json, "pid", busiest[i]->pid);
		json_string(json, "name", busiest[i]->comm);
		json_end_object(json);
	}
	json_end_array(json);
	string_pool_free(&keys);
	return entry_of;
}

static void write_threads(struct json *json, const struct profile *profile,
			  const struct timeline *timeline)
{
	AUTO_FREE uint32_t *process_of = write_processes(json, profile);
	struct weights weights = {0};
	json_begin_array(json, "threads");
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.at[i];
		if (!thread->weight)
			continue;
		json_begin_object(json, NULL);
		json_uint(json, "process", process_of[thread->process]);
		json_uint(json, "tid", thread->tid);
		json_string(json, "name", thread->name);
		json_string(json, "label", thread->label);
		json_bool(json, "isUndated", thread->is_undated);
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
	json_uint(json, "fromNs", tree->profile->from_ns);
	if (tree->profile->to_ns < tree->profile->duration_ns)
		json_uint(json, "toNs", tree->profile->to_ns);
	json_end_object(json);
	write_threads(json, tree->profile, &timeline);
	vector_free(&timeline.cells);
	vector_free(&timeline.spans);
	free(timeline.series);
}
