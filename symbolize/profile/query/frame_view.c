#include "profile/query/frame_view.h"

#include "base/intmap.h"
#include "profile/query/languages.h"
#include "profile/query/totals.h"

/*
 * Whether a native frame is shown depends on the rest of its stack, and stacks share nodes. So a
 * node has two places in the view: one for the stacks that go on to a function of the program's
 * language, and one for those that do not.
 */
enum route { TO_LANGUAGE, TO_NATIVE_LEAF, ROUTES };

struct place {
	uint32_t node[ROUTES]; /* the view's node of this frame, or of the nearest caller shown */
	bool is_hidden[ROUTES];
	bool leads_to_language, is_below_language;
};

struct folding {
	const struct profile *profile;
	enum profile_frames frames;
	const bool *kept;
	const uint8_t *plumbing;
	struct frame_view view;
	struct intmap branches;
};

bool profile_hides_frames(const struct profile *profile, enum profile_frames frames)
{
	return frames != FRAMES_ALL && profile_languages(profile);
}

static uint32_t child_in_view(struct folding *folding, uint32_t parent, uint32_t frame)
{
	return stack_tree_child(&folding->view.nodes, &folding->branches, parent, frame);
}

/* A stack that has only plumbing in the program's language counts as a native one. */
static bool is_in_language(const struct folding *folding, uint32_t node)
{
	uint32_t function = node_frame(folding->profile, node)->function;
	return is_language_function(node_function(folding->profile, node)) &&
	       (!folding->plumbing[function] || (folding->kept && folding->kept[function]));
}

static bool is_hidden(const struct folding *folding, uint32_t node, const struct place *parent,
		      enum route route)
{
	const struct profile_frame *frame = node_frame(folding->profile, node);
	const struct profile_function *function = node_function(folding->profile, node);
	if (folding->frames == FRAMES_ALL || (folding->kept && folding->kept[frame->function]))
		return false;
	if (folding->frames == FRAMES_NATIVE)
		return is_language_function(function);
	if (is_language_function(function))
		return !is_in_language(folding, node);
	if (function->kind == FUNCTION_PSEUDO && !is_pseudo(function, "[gap]"))
		return false;
	if (folding->frames == FRAMES_LANGUAGE &&
	    (route == TO_LANGUAGE || parent->is_below_language))
		return true;
	if (frame->inlined && parent->is_hidden[route])
		return true;
	enum plumbing plumbing = folding->plumbing[frame->function];
	return plumbing == PLUMBING || (plumbing == PLUMBING_IF_CALLER && route == TO_LANGUAGE);
}

static void place_node(struct folding *folding, uint32_t index, struct place *places)
{
	static const struct place root = {.node = {PROFILE_NONE, PROFILE_NONE}};
	const struct profile *profile = folding->profile;
	const struct profile_node *node = &profile->nodes.at[index];
	const struct place *parent = node->parent == PROFILE_NONE ? &root : &places[node->parent];
	struct place *place = &places[index];
	bool is_language = is_in_language(folding, index);
	place->is_below_language = is_language || parent->is_below_language;
	for (enum route route = !place->leads_to_language; route < ROUTES; route++) {
		uint32_t above = parent->node[is_language ? TO_LANGUAGE : route];
		bool hidden = is_hidden(folding, index, parent, route);
		place->node[route] = hidden ? above : child_in_view(folding, above, node->frame);
		/* What a function has inlined goes with it, whatever lies between. */
		place->is_hidden[route] =
			node_frame(profile, index)->inlined ? parent->is_hidden[route] : hidden;
	}
	uint32_t leaf = place->node[TO_NATIVE_LEAF];
	folding->view.node_of[index] =
		leaf == PROFILE_NONE ? child_in_view(folding, leaf, node->frame) : leaf;
}

static void move_weights(const struct profile *profile, struct frame_view *view)
{
	for (size_t i = 0; i < profile->nodes.tallies.count; i++) {
		struct node_tally tally = profile->nodes.tallies.at[i];
		tally.node = view->node_of[tally.node];
		stack_tree_add(&view->nodes, tally);
	}
}

struct frame_view profile_frame_view(const struct profile *profile, enum profile_frames frames,
				     const bool *kept)
{
	AUTO_FREE uint8_t *plumbing = profile_plumbing(profile);
	AUTO_FREE struct place *places = xcalloc(profile->nodes.count, sizeof *places);
	struct folding folding = {profile, frames, kept, .plumbing = plumbing};
	for (size_t i = profile->nodes.count; i--;) {
		uint32_t parent = profile->nodes.at[i].parent;
		places[i].leads_to_language |= is_in_language(&folding, i);
		if (parent != PROFILE_NONE)
			places[parent].leads_to_language |= places[i].leads_to_language;
	}
	folding.view.node_of = xcalloc(profile->nodes.count, sizeof *folding.view.node_of);
	for (uint32_t i = 0; i < profile->nodes.count; i++)
		place_node(&folding, i, places);
	move_weights(profile, &folding.view);
	intmap_free(&folding.branches);
	return folding.view;
}

void frame_view_free(struct frame_view *view)
{
	stack_tree_free(&view->nodes);
	free(view->node_of);
}
