#include "profile/diff/charges.h"

#include "profile/query/frame_view.h"
#include "profile/query/own_code.h"
#include "profile/query/totals.h"

/* Time in the kernel and in waits belongs to the function that caused it. */
static bool has_row(const struct profile_function *function)
{
	return function_is_ranked(function) && function->language != LOG_LANGUAGE_KERNEL;
}

static uint32_t *rows_of(const struct profile *profile, const struct stack_tree *tree)
{
	uint32_t *rows = xcalloc(tree->count, sizeof *rows);
	for (size_t i = 0; i < tree->count; i++) {
		const struct profile_node *node = &tree->at[i];
		uint32_t function = profile->frames.at[node->frame].function;
		rows[i] = node->parent == PROFILE_NONE || has_row(&profile->functions.at[function])
				  ? function
				  : rows[node->parent];
	}
	return rows;
}

struct answerable *profile_charges(const struct profile *profile, enum profile_frames frames)
{
	struct frame_view view = {0};
	if (frames == FRAMES_FOLDED && profile_hides_frames(profile, frames))
		view = profile_frame_view(profile, FRAMES_LANGUAGE, NULL);
	AUTO_FREE uint32_t *rows = rows_of(profile, view.node_of ? &view.nodes : &profile->nodes);
	AUTO_FREE bool *is_own = profile_own_functions(profile);
	struct answerable *charges = xcalloc(profile->nodes.count, sizeof *charges);
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		uint32_t function = node_frame(profile, i)->function;
		uint32_t parent = profile->nodes.at[i].parent;
		struct answerable *charge = &charges[i];
		charge->row = charge->own = rows[view.node_of ? view.node_of[i] : i];
		if (is_own[function])
			charge->own = function;
		else if (parent != PROFILE_NONE && is_own[charges[parent].own])
			charge->own = charges[parent].own;
	}
	frame_view_free(&view);
	return charges;
}
