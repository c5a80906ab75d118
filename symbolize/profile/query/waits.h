/* Sums a profile's samples by lock and stack. It needs profile_options.locks. */
#pragma once
#include "profile/profile.h"

struct summed_stack {
	const uint32_t *functions; /* innermost first */
	size_t depth;
	uint64_t weight;
	uint32_t thread_count;
	uint32_t line; /* with by_line, that of the program's innermost function; 0 if unknown */
	const char *file;
};

struct stack_group {
	uint64_t weight;
	uint32_t thread_count;
	VECTOR(struct summed_stack) stacks; /* heaviest first, after stack_sums_sort */
};

/* Set the first three. Stacks count as one if stack_functions gives the same for them. */
struct stack_sums {
	const struct profile *profile;
	const bool *is_own;
	size_t depth;
	const bool *by_line; /* optional: the program's own functions, to keep their lines apart */
	VECTOR(struct stack_group) groups;
	struct string_pool keys;
	struct intmap key_by_node, stack_by_key, counted_threads;
};

void stack_sums_add(struct stack_sums *sums, uint32_t group, const struct profile_sample *sample);

/* Nothing can be added afterwards. */
void stack_sums_sort(struct stack_sums *sums);

/* Sorted, with a group for each of profile.locks, and by line. */
struct stack_sums profile_lock_sums(const struct profile *profile, const bool *is_own,
				    bool all_frames, size_t depth);

void stack_sums_free(struct stack_sums *sums);
