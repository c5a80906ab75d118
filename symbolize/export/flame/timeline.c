#include "export/flame/timeline.h"

#include <sys/param.h>

#include "export/flame/images.h"
#include "export/flame/slices.h"
#include "profile/query/heap.h"
#include "profile/query/idle.h"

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

static void write_series(struct json *json, const char *key, const struct timeline *timeline,
			 size_t index, struct weights *weights)
{
	const struct series *series = &timeline->series[index];
	int64_t slice = 0;
	json_begin_object(json, key);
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
	json_end_object(json);
}

/* Writes one entry for all that a process executed. Returns the entry of each image. */
static uint32_t *write_processes(struct json *json, const struct profile *profile,
				 const uint32_t *last_image)
{
	uint32_t *entry_of = xcalloc(profile->processes.count, sizeof *entry_of);
	json_begin_array(json, "processes");
	for (uint32_t i = 0, entries = 0; i < profile->processes.count; i++) {
		if (last_image[i] != i)
			continue;
		entry_of[i] = entries++;
		json_begin_object(json, NULL);
		json_uint(json, "pid", profile->processes.at[i].pid);
		json_string(json, "name", profile->processes.at[i].comm);
		json_end_object(json);
	}
	json_end_array(json);
	for (size_t i = 0; i < profile->processes.count; i++)
		entry_of[i] = entry_of[last_image[i]];
	return entry_of;
}

static void write_threads(struct json *json, const struct profile *profile,
			  const struct timeline *timeline, struct weights *weights)
{
	AUTO_FREE uint32_t *last_image = last_images(profile);
	AUTO_FREE uint32_t *process_of = write_processes(json, profile, last_image);
	AUTO_FREE const char **names = thread_names_after_exec(profile, last_image);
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
		json_string(json, "name", names[i]);
		json_string(json, "label", thread->label);
		json_bool(json, "isUndated", thread->is_undated);
		write_series(json, "busy", timeline, SERIES_PER_THREAD * i, weights);
		write_series(json, "idle", timeline, SERIES_PER_THREAD * i + 1, weights);
		json_end_object(json);
	}
	json_end_array(json);
}

/* For each slice, the earliest of the highest levels that begin in it. */
static struct heap_level *peaks_of_slices(const struct profile *profile,
					  const struct timeline *timeline)
{
	struct heap_level *peaks = xcalloc(timeline->slices, sizeof *peaks);
	struct heap_curve curve = heap_curve(profile);
	for (size_t i = 0; i < curve.count && curve.at[i].time_ns < profile->to_ns; i++) {
		struct heap_level level = {MAX(curve.at[i].time_ns, profile->from_ns),
					   curve.at[i].bytes};
		struct heap_level *peak = &peaks[slice_at(timeline, level.time_ns)];
		if (level.time_ns == profile->from_ns || level.bytes > peak->bytes)
			*peak = level;
	}
	vector_free(&curve);
	return peaks;
}

/* A block that is freed within the slice where it began can matter only to that slice's peak. */
static bool is_dispensable(const struct profile *profile, const struct timeline *timeline,
			   const struct heap_level *peaks, const struct heap_block *block)
{
	bool is_cut = profile->to_ns < profile->duration_ns && block->end_ns >= profile->to_ns;
	uint32_t slice = slice_at(timeline, block->time_ns);
	return block->was_freed && !is_cut && slice == slice_at(timeline, block->end_ns) &&
	       slice < timeline->slices && !block_is_live(block, peaks[slice].time_ns);
}

static void write_heap(struct json *json, const struct flame_tree *tree,
		       const struct timeline *timeline, bool thins, struct weights *weights)
{
	const struct profile *profile = tree->profile;
	AUTO_FREE struct heap_level *peaks = thins ? peaks_of_slices(profile, timeline) : NULL;
	json_begin_object(json, "heap");
	json_bool(json, "isThinned", thins);
	json_begin_array(json, "blocks");
	uint64_t time_ns = 0;
	for (size_t i = 0; i < profile->blocks.count; i++) {
		const struct heap_block *block = &profile->blocks.at[i];
		if (thins && is_dispensable(profile, timeline, peaks, block))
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

void flame_write_timeline(struct json *json, const struct flame_tree *tree, bool keeps_all_blocks)
{
	AUTO_FREE bool *idle =
		profile_is_wall_time(tree->profile) ? profile_idle_samples(tree->profile) : NULL;
	struct timeline timeline = slice_samples(tree, idle);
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
		write_heap(json, tree, &timeline,
			   !keeps_all_blocks && tree->profile->blocks.count > MOST_BLOCKS,
			   &weights);
	json_begin_array(json, "weights");
	for (size_t i = 0; i < weights.distinct.count; i++)
		json_uint(json, NULL, weights.distinct.at[i]);
	json_end_array(json);
	vector_free(&weights.distinct);
	intmap_free(&weights.index);
	timeline_free(&timeline);
}
