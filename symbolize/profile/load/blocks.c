#include "profile/load/blocks.h"

#include <sys/param.h>

#include "profile/query/heap.h"

/* A block is live for an instant at least, or a peak could miss the allocation that made it. */
static void set_end(struct heap_block *block, uint64_t time_ns)
{
	block->end_ns = MAX(time_ns, block->time_ns + 1);
}

static void warn_of_undated_frees(struct profile *profile)
{
	notices_warn(&profile->notices, "undated-frees",
		     error_with_remedy("record it again with this version",
				       "this older log does not say whether some blocks were freed "
				       "before --to or after it; they count as live"));
}

void blocks_note_time(struct blocks *blocks, uint64_t time_ns)
{
	struct profile *profile = blocks->builder->profile;
	for (size_t i = 0; i < blocks->undated.count; i++)
		set_end(&profile->blocks.at[blocks->undated.at[i]], time_ns);
	bool shows_live =
		blocks->builder->heap_view == HEAP_LIVE || blocks->builder->options->with_blocks;
	if (blocks->undated.count && shows_live && blocks->latest_ns < profile->to_ns &&
	    profile->to_ns <= time_ns)
		warn_of_undated_frees(profile);
	blocks->undated.count = 0;
	blocks->latest_ns = MAX(blocks->latest_ns, time_ns);
}

void blocks_add(struct blocks *blocks, const uint64_t *token)
{
	struct builder *builder = blocks->builder;
	uint32_t index = (uint32_t)builder->samples.count - 1;
	*vector_add(&builder->profile->blocks) = (struct heap_block){
		.time_ns = builder->samples.at[index].time_ns, .end_ns = UINT64_MAX};
	if (token)
		*intmap_slot(&blocks->by_token, *token) = index;
}

void blocks_end(struct blocks *blocks, uint64_t token, const uint64_t *time_ns)
{
	uint32_t index = intmap_get(&blocks->by_token, token);
	if (index == INTMAP_NONE)
		return;
	struct heap_block *block = &blocks->builder->profile->blocks.at[index];
	if (block->was_freed)
		return;
	block->was_freed = true;
	if (time_ns)
		set_end(block, *time_ns);
	else
		*vector_add(&blocks->undated) = index;
}

void blocks_finish(struct blocks *blocks, const struct profile_process *process)
{
	struct profile *profile = blocks->builder->profile;
	blocks_note_time(blocks, process->end_ns);
	for (size_t i = blocks->first; i < profile->blocks.count; i++)
		if (!profile->blocks.at[i].was_freed && process->header.state != LOG_RUNNING)
			set_end(&profile->blocks.at[i], process->end_ns);
	intmap_free(&blocks->by_token);
	vector_free(&blocks->undated);
}

static bool is_selected(const struct builder *builder, const struct heap_block *block)
{
	const struct profile *profile = builder->profile;
	if (builder->heap_view == HEAP_PEAK)
		return block_is_live(block, profile->peak.time_ns);
	if (block->time_ns < profile->from_ns)
		return false;
	if (builder->heap_view == HEAP_ALLOCATED)
		return true;
	/* At the very end nothing is live, and the question is what was never freed. */
	return profile->to_ns > profile->duration_ns ? !block->was_freed
						     : block_is_live(block, profile->to_ns - 1);
}

/* Each process's blocks lie together. */
static void find_peaks(struct profile *profile)
{
	const struct heap_block *blocks = profile->blocks.at;
	size_t count = profile->blocks.count;
	profile->peak = heap_peak(profile, blocks, count);
	for (size_t first = 0, end = 0; first < count; first = end) {
		uint32_t process = profile->threads.at[blocks[first].thread].process;
		while (end < count && profile->threads.at[blocks[end].thread].process == process)
			end++;
		profile->processes.at[process].heap_peak =
			end - first == count
				? profile->peak.bytes
				: heap_peak(profile, blocks + first, end - first).bytes;
	}
}

void blocks_select(struct builder *builder)
{
	struct profile *profile = builder->profile;
	struct profile_sample *samples = profile->samples.at;
	size_t count = 0;
	for (size_t i = 0; i < profile->samples.count; i++) {
		if (samples[i].node == PROFILE_NONE)
			continue;
		struct heap_block block = profile->blocks.at[i];
		block.weight = samples[i].weight;
		block.node = samples[i].node;
		block.thread = samples[i].thread;
		profile->blocks.at[count++] = block;
	}
	profile->blocks.count = count;
	find_peaks(profile);
	for (size_t i = 0, block = 0; i < profile->samples.count; i++)
		if (samples[i].node != PROFILE_NONE &&
		    !is_selected(builder, &profile->blocks.at[block++]))
			samples[i].node = PROFILE_NONE;
	if (!builder->options->with_blocks)
		profile->blocks.count = 0;
}
