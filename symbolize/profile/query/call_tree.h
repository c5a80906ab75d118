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

/* What function calls. A stack counts once, from its innermost call. */
struct call_tree call_tree_callees(const struct profile *profile, uint32_t function);

/*
 * From the heaviest outermost function down through each one's heaviest callee, while that weighs
 * least_weight and more than its caller's self. The calls follow each other, and have no links.
 */
struct call_tree hottest_path(const struct profile *profile, uint64_t least_weight);
