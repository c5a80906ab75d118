/* What a flame graph draws: the stacks of one profile or of two, merged, without addresses. */
#pragma once
#include "base/intern.h"
#include "profile/diff/compare.h"

#define FLAME_GREY (-1)

/* The functions that share a colour: a module, a language, the kernel, or the rest. */
struct flame_group {
	const char *name;
	int hue; /* in degrees, or FLAME_GREY */
	uint64_t self;
};

struct flame_function {
	const char *name;
	uint32_t group;
};

struct flame_frame {
	uint32_t function;
	uint32_t file; /* in flame_tree.files, where "" stands for an unknown one */
	uint32_t line;
	uint32_t inlined;
};

/* A parent has a lower index than its children. One profile alone is the side AFTER. */
struct flame_node {
	uint32_t parent; /* PROFILE_NONE for an outermost frame */
	uint32_t frame;
	uint64_t self[SIDES]; /* summed over all runs */
};

struct flame_tree {
	const struct profile *profile;	     /* the side AFTER */
	const struct comparison *comparison; /* NULL for one profile */
	VECTOR(struct flame_group) groups;
	VECTOR(struct flame_function) functions; /* as numbered by the comparison or the profile */
	VECTOR(struct flame_frame) frames;
	VECTOR(struct flame_node) nodes;
	struct string_pool files;
	uint32_t *node_of; /* for each node of profile */

	/* With frame views: for each of the first recorded_nodes, its stack under each --frames. */
	uint32_t *shown_as[FRAMES_ALL];
	size_t recorded_nodes;
};

/*
 * Without `with_lines`, a node has one child per function. Unless `always_shown` is NULL, the tree
 * gets frame views, in which it marks the functions that stay.
 */
struct flame_tree flame_tree_of_profile(const struct profile *profile, bool with_lines,
					const bool *always_shown);
struct flame_tree flame_tree_of_comparison(const struct comparison *comparison, bool with_lines);
void flame_tree_free(struct flame_tree *tree);

/* The command that was profiled, as raw bytes. */
const char *flame_title(const struct flame_tree *tree);
