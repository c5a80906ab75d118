#include "export/flame/timeline.h"

#include <string.h>

#include "export/flame/slices.h"

enum { MOST_BLOCKS = 200000 };

/* Nearly all weights are a few multiples of the period, each many digits long. */
struct weights {
	VECTOR(uint64_t) distinct;
	struct intmap index;
};

static uint32_t weight_index(struct weights *weights, uint64_t weight)
{
	uint32_t *index = intmap_slot(&weights->index, weight);
	if (*index == INTMAP_NONE) {
		*index = (uint32_t)weights->distinct.count;
		*vector_add(&weights->distinct) = weight;
	}
	return *index;
}

static void write_cells(struct json *json, const struct timeline *timeline, size_t thread,
			struct weights *weights)
{
	const struct series *series = &timeline->series[thread];
	int64_t slice = 0;
	json_begin_array(json, "cells");
	for (size_t i = series->cells_end; i < series[1].cells_end; i++) {
		const struct cell *cell = &timeline->cells.at[i];
		json_int(json, NULL, cell->slice - slice);
		json_uint(json, NULL, cell->node);
		json_uint(json, NULL, weight_index(weights, cell->weight));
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
			  const struct timeline *timeline, struct weights *weights)
{
	AUTO_FREE uint32_t *process_of = write_processes(json, profile);
	AUTO_FREE bool *has_blocks = xcalloc(profile->threads.count, sizeof *has_blocks);
	for (size_t i = 0; i < profile->blocks.count; i++)
		has_blocks[profile->blocks.at[i].thread] = true;
	json_begin_array(json, "threads");
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.at[i];
		if (!thread->weight && !has_blocks[i])
			continue;
		json_begin_object(json, NULL);
		json_uint(json, "id", i);
		json_uint(json, "process", process_of[thread->process]);
		json_uint(json, "tid", thread->tid);
		json_string(json, "name", thread->name);
		json_string(json, "label", thread->label);
		json_bool(json, "isUndated", thread->is_undated);
		write_cells(json, timeline, i, weights);
		json_end_object(json);
	}
	json_end_array(json);
}

/* A block that is freed within the slice where it began can matter only to a peak. */
static void write_heap(struct json *json, const struct flame_tree *tree,
		       const struct timeline *timeline, struct weights *weights)
{
	const struct profile *profile = tree->profile;
	bool thins =
		profile->blocks.count > MOST_BLOCKS && strcmp(profile->event, EVENT_ALLOC_PEAK);
	json_begin_object(json, "heap");
	json_begin_object(json, "peak");
	json_uint(json, "time", profile->peak.time_ns);
	json_uint(json, "bytes", profile->peak.bytes);
	json_end_object(json);
	json_bool(json, "isThinned", thins);
	json_begin_array(json, "blocks");
	uint64_t time_ns = 0;
	for (size_t i = 0; i < profile->blocks.count; i++) {
		const struct heap_block *block = &profile->blocks.at[i];
		bool is_cut =
			profile->to_ns < profile->duration_ns && block->end_ns >= profile->to_ns;
		if (thins && block->was_freed && !is_cut &&
		    slice_at(timeline, block->time_ns) == slice_at(timeline, block->end_ns))
			continue;
		json_int(json, NULL, (int64_t)(block->time_ns - time_ns));
		json_uint(json, NULL,
			  block->end_ns == UINT64_MAX ? 0 : block->end_ns - block->time_ns);
		json_uint(json, NULL, block->was_freed);
		json_uint(json, NULL, weight_index(weights, block->weight));
		json_uint(json, NULL, tree->node_of[block->node]);
		json_uint(json, NULL, block->thread);
		time_ns = block->time_ns;
	}
	json_end_array(json);
	json_end_object(json);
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
	struct weights weights = {0};
	write_threads(json, tree->profile, &timeline, &weights);
	if (tree->profile->is_heap)
		write_heap(json, tree, &timeline, &weights);
	json_begin_array(json, "weights");
	for (size_t i = 0; i < weights.distinct.count; i++)
		json_uint(json, NULL, weights.distinct.at[i]);
	json_end_array(json);
	vector_free(&weights.distinct);
	intmap_free(&weights.index);
	timeline_free(&timeline);
}
