#include "profile/query/call_tree.h"

#include "profile/query/totals.h"

static uint32_t add_call(struct call_tree *tree, uint32_t parent, uint32_t function)
{
	*vector_add(tree) = (struct call){function, parent, PROFILE_NONE, PROFILE_NONE, 0};
	return (uint32_t)tree->count - 1;
}

static uint32_t child(struct call_tree *tree, struct intmap *edges, uint32_t parent,
		      uint32_t function)
{
	if (tree->at[parent].function == function)
		return parent;
	uint32_t *index = intmap_slot(edges, pair_key(parent, function));
	if (*index == INTMAP_NONE)
		*index = add_call(tree, parent, function);
	return *index;
}

static int lightest_first(const void *left, const void *right, void *context)
{
	const struct call *calls = context;
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	if (calls[i].weight != calls[j].weight)
		return calls[i].weight < calls[j].weight ? -1 : 1;
	return (i < j) - (i > j);
}

static void sort_children(struct call *calls, struct call *parent, uint32_t *scratch)
{
	size_t count = 0;
	for (uint32_t i = parent->first_child; i != PROFILE_NONE; i = calls[i].next_sibling)
		scratch[count++] = i;
	if (count < 2)
		return;
	qsort_r(scratch, count, sizeof *scratch, lightest_first, calls);
	for (size_t i = 0; i < count; i++)
		calls[scratch[i]].next_sibling = i ? scratch[i - 1] : PROFILE_NONE;
	parent->first_child = scratch[count - 1];
}

/* Until now each call has only the weight that ends in it. */
static void finish(struct call_tree *tree, struct intmap *edges)
{
	intmap_free(edges);
	AUTO_FREE uint32_t *scratch = xcalloc(tree->count, sizeof *scratch);
	for (uint32_t i = (uint32_t)tree->count; i--;) {
		struct call *call = &tree->at[i];
		sort_children(tree->at, call, scratch);
		if (!i)
			break;
		tree->at[call->parent].weight += call->weight;
		call->next_sibling = tree->at[call->parent].first_child;
		tree->at[call->parent].first_child = i;
	}
}

struct call_tree call_tree_callers(const struct profile *profile, uint32_t function, size_t depth)
{
	struct call_tree tree = {0};
	struct intmap edges = {0};
	add_call(&tree, PROFILE_NONE, function);
	const struct profile_node *nodes = profile->nodes.at;
	AUTO_FREE uint64_t *totals = profile_node_totals(profile);
	AUTO_FREE bool *is_inside = xcalloc(profile->nodes.count, sizeof *is_inside);
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		uint32_t node = nodes[i].parent, call = 0;
		is_inside[i] = node != PROFILE_NONE && is_inside[node];
		if (is_inside[i] || node_frame(profile, i)->function != function)
			continue;
		is_inside[i] = true;
		for (size_t level = 0; level < depth && node != PROFILE_NONE;
		     node = nodes[node].parent) {
			uint32_t caller =
				child(&tree, &edges, call, node_frame(profile, node)->function);
			level += caller != call;
			call = caller;
		}
		tree.at[call].weight += totals[i];
	}
	finish(&tree, &edges);
	return tree;
}

struct call_tree call_tree_callees(const struct profile *profile, uint32_t function)
{
	struct call_tree tree = {0};
	struct intmap edges = {0};
	add_call(&tree, PROFILE_NONE, function);
	AUTO_FREE uint32_t *calls = xcalloc(profile->nodes.count, sizeof *calls);
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		const struct profile_node *node = &profile->nodes.at[i];
		uint32_t call = node->parent == PROFILE_NONE ? PROFILE_NONE : calls[node->parent];
		if (node_frame(profile, i)->function == function)
			call = 0;
		else if (call != PROFILE_NONE)
			call = child(&tree, &edges, call, node_frame(profile, i)->function);
		calls[i] = call;
		if (call != PROFILE_NONE)
			tree.at[call].weight += node_self(profile, i).weight;
	}
	finish(&tree, &edges);
	return tree;
}

/* The nodes that the path so far leads to. A tree of all calls would be far larger. */
struct frontier {
	const struct profile *profile;
	const uint64_t *totals;
	struct child_index children;
	struct node_list nodes;
	uint64_t *weights; /* by function; all 0 between steps */
};

/* Also sets *sum to the weight of all callees. */
static struct call heaviest_callee(struct frontier *frontier, uint64_t *sum)
{
	const struct profile *profile = frontier->profile;
	struct call best = {.function = PROFILE_NONE};
	*sum = 0;
	for (size_t i = 0; i < frontier->nodes.count; i++) {
		uint32_t node = frontier->nodes.at[i],
			 function = node_frame(profile, node)->function;
		*sum += frontier->totals[node];
		frontier->weights[function] += frontier->totals[node];
		if (frontier->weights[function] > best.weight &&
		    !node_is_unattributed(profile, node))
			best = (struct call){function, .weight = frontier->weights[function]};
	}
	for (size_t i = 0; i < frontier->nodes.count; i++)
		frontier->weights[node_frame(profile, frontier->nodes.at[i])->function] = 0;
	return best;
}

/* Moves on to what the function's nodes call, past its calls of itself. */
static void descend(struct frontier *frontier, uint32_t function)
{
	struct node_list *nodes = &frontier->nodes, callees = {0};
	for (size_t i = 0, callers = nodes->count; i < nodes->count; i++)
		if (node_frame(frontier->profile, nodes->at[i])->function == function)
			append_children(&frontier->children, nodes->at[i], nodes);
		else if (i >= callers)
			*vector_add(&callees) = nodes->at[i];
	vector_free(nodes);
	*nodes = callees;
}

struct call_tree hottest_path(const struct profile *profile, uint64_t least_weight)
{
	AUTO_FREE uint64_t *totals = profile_node_totals(profile);
	AUTO_FREE uint64_t *weights = xcalloc(profile->functions.count, sizeof *weights);
	struct frontier frontier = {profile, totals, child_index_new(&profile->nodes),
				    .weights = weights};
	append_children(&frontier.children, PROFILE_NONE, &frontier.nodes);
	struct call_tree path = {0};
	for (;;) {
		uint64_t in_callees;
		struct call next = heaviest_callee(&frontier, &in_callees);
		if (!next.weight ||
		    (path.count && (next.weight < least_weight ||
				    next.weight <= path.at[path.count - 1].weight - in_callees)))
			break;
		*vector_add(&path) = next;
		descend(&frontier, next.function);
	}
	child_index_free(&frontier.children);
	vector_free(&frontier.nodes);
	return path;
}
