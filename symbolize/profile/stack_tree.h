/*
 * Stacks as paths in a tree. Deep stacks that differ give a hundred million nodes, so a node has 8
 * bytes, and all else is kept only for the few that end a stack or start a branch. A node starts a
 * branch unless it directly follows its parent.
 */
#pragma once
#include <stdbool.h>

#include "base/intmap.h"
#include "base/memory.h"

#define PROFILE_NONE UINT32_MAX

/* A parent has a lower index than its children. */
struct profile_node {
	uint32_t parent; /* PROFILE_NONE for an outermost frame */
	uint32_t frame : 31;
	uint32_t has_tally : 1;
};

/* Of the samples that end in a node. [unattributed] has weight and no samples. */
struct node_tally {
	uint64_t weight, count;
	uint32_t node;
};

/* Empty when zeroed. */
struct stack_tree {
	struct profile_node *at;
	size_t count, capacity;
	VECTOR(struct node_tally) tallies;
	struct intmap tally_by_node;
};

void stack_tree_free(struct stack_tree *tree);

/* Finds or adds it. branches is the caller's index of the tree, from the first node on. */
uint32_t stack_tree_child(struct stack_tree *tree, struct intmap *branches, uint32_t parent,
			  uint32_t frame);

static inline struct node_tally stack_tree_self(const struct stack_tree *tree, uint32_t node)
{
	return tree->at[node].has_tally ? tree->tallies.at[intmap_get(&tree->tally_by_node, node)]
					: (struct node_tally){.node = node};
}

void stack_tree_add(struct stack_tree *tree, struct node_tally tally);

void stack_tree_clear_tallies(struct stack_tree *tree);

/* After the nodes have been renumbered. Several may have become one. */
void stack_tree_move_tallies(struct stack_tree *tree, const uint32_t *new_index);

/* For walking a tree downwards. */
struct child_index {
	const struct stack_tree *tree;
	VECTOR(uint64_t) branches; /* the pair_key of parent and child, sorted */
	uint8_t *has_branches;	   /* a bit for each node */
};

struct node_list {
	uint32_t *at;
	size_t count, capacity;
};

struct child_index child_index_new(const struct stack_tree *tree);
void child_index_free(struct child_index *index);

/* Those of PROFILE_NONE are the outermost nodes. */
void append_children(const struct child_index *index, uint32_t node, struct node_list *list);
