/*
 * Tells the program's own code from that of the system, the language and dependencies, by paths and
 * names. It is a guess, so it chooses what is shown and never changes a figure.
 */
#pragma once
#include "profile/profile.h"

/* For each function. To be freed. */
bool *profile_own_functions(const struct profile *profile);

/* For each node: itself or its nearest caller that is the program's own, or PROFILE_NONE. To be
 * freed. */
uint32_t *profile_nearest_own(const struct profile *profile, const bool *is_own);

/* Of a function that is not the program's own: the nearest one that is, and leads to it most. */
struct own_caller {
	uint32_t function;		  /* PROFILE_NONE if there is none */
	uint64_t weight;		  /* of the callee's self, system and waiting weight */
	const struct profile_frame *line; /* that leads to most of it; NULL if unknown */
};

/* For each function. To be freed. */
struct own_caller *profile_own_callers(const struct profile *profile, const bool *is_own);

/* The same among the callers other than those. */
struct own_caller *profile_next_own_callers(const struct profile *profile, const bool *is_own,
					    const struct own_caller *firsts);

struct function_list {
	uint32_t *at;
	size_t count, capacity;
};

/*
 * Appends up to `depth` functions of a node's stack, innermost first.
 * With is_own they are the program's own and the one that it called last, if there are any such.
 */
void stack_functions(const struct profile *profile, uint32_t node, const bool *is_own, size_t depth,
		     struct function_list *functions);
