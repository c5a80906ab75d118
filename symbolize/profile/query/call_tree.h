/*
 * Trees of functions. Unlike in the profile's own tree, addresses make no difference here, and a
 * function that calls itself appears once.
 */
#pragma once
#include "profile/profile.h"

struct call {
	uint32_t function;
	uint32_t parent;
	uint32_t first_child, next_sibling; /* heaviest first; PROFILE_NONE at the end */
	uint64_t weight;		    /* with that of its children */
};

/* The root has index 0. Release it with vector_free. */
struct call_tree {
	struct call *at;
	size_t count, capacity;
};

/* The callers of function, up to depth levels. A stack counts once, at its outermost call. */
struct call_tree call_tree_callers(const struct profile *profile, uint32_t function, size_t depth);

/*
 * What function calls. A stack counts once, from its innermost call. For PROFILE_NONE, all stacks
 * from their start.
 */
struct call_tree call_tree_callees(const struct profile *profile, uint32_t function);
