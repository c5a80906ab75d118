#include "profile/load/prune.h"

#include <string.h>

#include "profile/load/blocks.h"
#include "profile/query/frame_view.h"
#include "profile/query/lookup.h"
#include "profile/query/totals.h"

enum { FOCUSED = 1, IGNORED = 2 };

/* A function to ignore may well be absent, as from one side of a diff. */
static struct error *match_all(struct profile *profile, const char *const *queries, bool *matches,
			       bool must_exist)
{
	for (; is_listed(queries); queries++) {
		struct error *error = profile_match_functions(profile, *queries, matches);
		if (error && must_exist)
			return error;
		if (error)
			notices_warn(&profile->notices, "unknown-function", error);
	}
	return NULL;
}

static struct error *mark_nodes(struct builder *builder, uint8_t *marks)
{
	struct profile *profile = builder->profile;
	const struct profile_options *options = builder->options;
	AUTO_FREE bool *focused = xcalloc(profile->functions.count, sizeof *focused);
	AUTO_FREE bool *ignored = xcalloc(profile->functions.count, sizeof *ignored);
	struct error *error = match_all(profile, options->focus, focused, true);
	if (!error)
		error = match_all(profile, options->ignore, ignored, false);
	uint8_t root_mark = is_listed(options->focus) ? 0 : FOCUSED;
	for (size_t i = 0; i < profile->nodes.count; i++) {
		const struct profile_node *node = &profile->nodes.at[i];
		uint32_t function = profile->frames.at[node->frame].function;
		marks[i] = (node->parent == PROFILE_NONE ? root_mark : marks[node->parent]) |
			   focused[function] * FOCUSED | ignored[function] * IGNORED;
	}
	return error;
}

static void clear_tallies(struct profile *profile)
{
	profile->total_weight = profile->sample_count = 0;
	stack_tree_clear_tallies(&profile->nodes);
	for (size_t i = 0; i < profile->threads.count; i++) {
		struct profile_thread *thread = &profile->threads.at[i];
		thread->weight = 0;
		memset(thread->by_activity, 0, sizeof thread->by_activity);
	}
	for (size_t i = 0; i < profile->processes.count; i++)
		profile->processes.at[i].weight = 0;
}

static void drop_lock_uses(struct profile *profile)
{
	size_t kept = 0, next = 0, samples_kept = 0;
	for (size_t i = 0; i < profile->lock_uses.count; i++) {
		struct lock_use use = profile->lock_uses.at[i];
		for (; next < use.sample; next++)
			samples_kept += profile->samples.at[next].node != PROFILE_NONE;
		if (profile->samples.at[use.sample].node != PROFILE_NONE)
			profile->lock_uses.at[kept++] =
				(struct lock_use){(uint32_t)samples_kept, use.lock};
	}
	profile->lock_uses.count = kept;
}

/* Those without a node. */
static void drop_samples(struct profile *profile)
{
	size_t row = profile->value_names.count, rows_read = 0, kept = 0;
	clear_tallies(profile);
	drop_lock_uses(profile);
	for (size_t i = 0; i < profile->samples.count; i++) {
		struct profile_sample sample = profile->samples.at[i];
		bool is_sample =
			sample.node == PROFILE_NONE || !node_is_unattributed(profile, sample.node);
		rows_read += is_sample;
		if (sample.node == PROFILE_NONE)
			continue;
		if (is_sample && row)
			memmove(&profile->values.at[profile->sample_count * row],
				&profile->values.at[(rows_read - 1) * row],
				row * sizeof *profile->values.at);
		stack_tree_add(&profile->nodes,
			       (struct node_tally){sample.weight, is_sample, sample.node});
		profile_tally(profile, &sample,
			      is_sample ? node_activity(profile, sample.node) : NO_ACTIVITY);
		profile->samples.at[kept++] = sample;
	}
	profile->samples.count = kept;
	profile->values.count = profile->sample_count * row;
}

/* Keeps the items whose entry in `used` is not 0, and replaces the entry by the new index. */
static size_t compact(void *items, size_t count, size_t size, uint32_t *used)
{
	uint32_t kept = 0;
	for (size_t i = 0; i < count; i++) {
		if (!used[i])
			continue;
		memmove((char *)items + kept * size, (char *)items + i * size, size);
		used[i] = kept++;
	}
	return kept;
}

#define COMPACT(vector, used)                                                                      \
	((vector).count = compact((vector).at, (vector).count, sizeof *(vector).at, used))

void drop_unused(struct profile *profile)
{
	AUTO_FREE uint32_t *nodes = xcalloc(profile->nodes.count, sizeof *nodes);
	AUTO_FREE uint32_t *frames = xcalloc(profile->frames.count, sizeof *frames);
	AUTO_FREE uint32_t *functions = xcalloc(profile->functions.count, sizeof *functions);
	for (size_t i = 0; i < profile->blocks.count; i++)
		nodes[profile->blocks.at[i].node] = 1;
	for (size_t i = profile->nodes.count; i--;) {
		const struct profile_node *node = &profile->nodes.at[i];
		if (!nodes[i] && !node->has_tally)
			continue;
		nodes[i] = frames[node->frame] = 1;
		functions[profile->frames.at[node->frame].function] = 1;
		if (node->parent != PROFILE_NONE)
			nodes[node->parent] = 1;
	}
	COMPACT(profile->nodes, nodes);
	stack_tree_move_tallies(&profile->nodes, nodes);
	COMPACT(profile->frames, frames);
	COMPACT(profile->functions, functions);
	for (size_t i = 0; i < profile->samples.count; i++)
		profile->samples.at[i].node = nodes[profile->samples.at[i].node];
	for (size_t i = 0; i < profile->blocks.count; i++)
		profile->blocks.at[i].node = nodes[profile->blocks.at[i].node];
	for (size_t i = 0; i < profile->nodes.count; i++) {
		struct profile_node *node = &profile->nodes.at[i];
		node->frame = frames[node->frame];
		if (node->parent != PROFILE_NONE)
			node->parent = nodes[node->parent];
	}
	for (size_t i = 0; i < profile->frames.count; i++)
		profile->frames.at[i].function = functions[profile->frames.at[i].function];
}

struct error *prune(struct builder *builder)
{
	struct profile *profile = builder->profile;
	AUTO_FREE uint8_t *marks = xcalloc(profile->nodes.count, sizeof *marks);
	struct error *error = mark_nodes(builder, marks);
	if (error)
		return error;
	for (size_t i = 0; i < profile->samples.count; i++)
		if (marks[profile->samples.at[i].node] != FOCUSED)
			profile->samples.at[i].node = PROFILE_NONE;
	if (profile->is_heap)
		blocks_select(builder);
	profile->inferred_weight = 0;
	for (size_t i = 0; i < builder->inferred_samples.count; i++) {
		const struct profile_sample *sample =
			&profile->samples.at[builder->inferred_samples.at[i]];
		profile->inferred_weight += sample->node == PROFILE_NONE ? 0 : sample->weight;
	}
	drop_samples(profile);
	drop_unused(profile);
	return NULL;
}

void prune_frames(struct builder *builder)
{
	struct profile *profile = builder->profile;
	const struct profile_options *options = builder->options;
	if (!profile_hides_frames(profile, options->frames))
		return;
	AUTO_FREE bool *focused = xcalloc(profile->functions.count, sizeof *focused);
	for (const char *const *each = options->focus; is_listed(each); each++)
		error_free(profile_match_functions(profile, *each, focused));
	struct frame_view view = profile_frame_view(profile, options->frames, focused);
	for (size_t i = 0; i < profile->samples.count; i++)
		profile->samples.at[i].node = view.node_of[profile->samples.at[i].node];
	for (size_t i = 0; i < profile->blocks.count; i++)
		profile->blocks.at[i].node = view.node_of[profile->blocks.at[i].node];
	stack_tree_free(&profile->nodes);
	profile->nodes = view.nodes;
	free(view.node_of);
	drop_unused(profile);
}
