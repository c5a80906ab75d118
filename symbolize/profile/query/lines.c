#include "profile/query/lines.h"

#include "profile/query/totals.h"

void hot_lines_add(struct hot_lines *lines, uint64_t key, const struct profile_frame *frame,
		   uint64_t weight)
{
	if (!weight || !frame->line || !frame->file)
		return;
	uint64_t line = hash_mix(hash_mix(hash_mix(1, key), (uintptr_t)frame->file), frame->line);
	uint32_t *index = intmap_slot(&lines->by_line, line);
	if (!lines->sums.count || *index == INTMAP_NONE) {
		*index = (uint32_t)lines->sums.count;
		*vector_add(&lines->sums) = (struct line_sum){frame, 0};
	}
	uint64_t sum = lines->sums.at[*index].weight += weight;
	uint32_t *best = intmap_slot(&lines->best_by_key, key);
	if (*best == INTMAP_NONE || sum > lines->sums.at[*best].weight)
		*best = *index;
}

const struct profile_frame *hot_line(const struct hot_lines *lines, uint64_t key)
{
	uint32_t best = intmap_get(&lines->best_by_key, key);
	return best == INTMAP_NONE ? NULL : lines->sums.at[best].frame;
}

void hot_lines_free(struct hot_lines *lines)
{
	vector_free(&lines->sums);
	intmap_free(&lines->by_line);
	intmap_free(&lines->best_by_key);
}

struct hot_lines profile_hot_lines(const struct profile *profile)
{
	struct hot_lines lines = {0};
	AUTO_FREE uint64_t *totals = profile_node_totals(profile);
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		const struct profile_frame *frame = node_frame(profile, i);
		uint32_t parent = profile->nodes.at[i].parent;
		hot_lines_add(&lines, pair_key(frame->function, PROFILE_NONE), frame,
			      node_self(profile, i).weight);
		if (parent == PROFILE_NONE)
			continue;
		const struct profile_frame *caller = node_frame(profile, parent);
		hot_lines_add(&lines, pair_key(caller->function, frame->function), caller,
			      totals[i]);
		if (node_function(profile, i)->kind == FUNCTION_PSEUDO)
			hot_lines_add(&lines, pair_key(caller->function, PROFILE_NONE), caller,
				      totals[i]);
	}
	return lines;
}
