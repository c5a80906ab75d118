#include "profile/stack_tree.h"

void stack_tree_free(struct stack_tree *tree)
{
	vector_free(tree);
	vector_free(&tree->tallies);
	intmap_free(&tree->tally_by_node);
	*tree = (struct stack_tree){0};
}

uint32_t stack_tree_child(struct stack_tree *tree, struct intmap *branches, uint32_t parent,
			  uint32_t frame)
{
	uint32_t next = parent + 1; /* 0 after PROFILE_NONE */
	if (next < tree->count) {
		if (tree->at[next].parent == parent && tree->at[next].frame == frame)
			return next;
		uint32_t *branch = intmap_slot(branches, pair_key(parent, frame));
		if (*branch != INTMAP_NONE)
			return *branch;
		*branch = (uint32_t)tree->count;
	}
	*vector_add(tree) = (struct profile_node){.parent = parent, .frame = frame};
	return (uint32_t)tree->count - 1;
}

void stack_tree_add(struct stack_tree *tree, struct node_tally tally)
{
	uint32_t *index = intmap_slot(&tree->tally_by_node, tally.node);
	if (*index == INTMAP_NONE) {
		*index = (uint32_t)tree->tallies.count;
		*vector_add(&tree->tallies) = tally;
		tree->at[tally.node].has_tally = true;
		return;
	}
	tree->tallies.at[*index].weight += tally.weight;
	tree->tallies.at[*index].count += tally.count;
}

void stack_tree_clear_tallies(struct stack_tree *tree)
{
	for (size_t i = 0; i < tree->count; i++)
		tree->at[i].has_tally = false;
	tree->tallies.count = 0;
	intmap_free(&tree->tally_by_node);
}

void stack_tree_move_tallies(struct stack_tree *tree, const uint32_t *new_index)
{
	size_t count = tree->tallies.count;
	stack_tree_clear_tallies(tree);
	/* In place: no tally is written further on than it was read. */
	for (size_t i = 0; i < count; i++) {
		struct node_tally tally = tree->tallies.at[i];
		tally.node = new_index[tally.node];
		stack_tree_add(tree, tally);
	}
}

static int ascending(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
	return (a > b) - (a < b);
}

struct child_index child_index_new(const struct stack_tree *tree)
{
	struct child_index index = {tree, .has_branches = xcalloc(tree->count / 8 + 1, 1)};
	for (uint32_t i = 0; i < tree->count; i++) {
		uint32_t parent = tree->at[i].parent, next = parent + 1;
		if (next == i)
			continue;
		*vector_add(&index.branches) = pair_key(parent, i);
		index.has_branches[next / 8] |= 1 << next % 8;
	}
	if (index.branches.count)
		qsort(index.branches.at, index.branches.count, sizeof(uint64_t), ascending);
	return index;
}

void child_index_free(struct child_index *index)
{
	vector_free(&index->branches);
	free(index->has_branches);
}

void append_children(const struct child_index *index, uint32_t node, struct node_list *list)
{
	uint32_t next = node + 1;
	if (next < index->tree->count && index->tree->at[next].parent == node)
		*vector_add(list) = next;
	if (!(index->has_branches[next / 8] >> next % 8 & 1))
		return;
	const uint64_t *branches = index->branches.at;
	size_t low = 0;
	for (size_t high = index->branches.count; low < high;) {
		size_t middle = (low + high) / 2;
		if (branches[middle] < pair_key(node, 0))
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < index->branches.count && branches[low] >> 32 == node; low++)
		*vector_add(list) = (uint32_t)branches[low];
}
