/* Sums over a profile's stacks. Every returned array is to be freed. */
#pragma once
#include "profile/profile.h"

struct totals {
	uint64_t self, total; /* weights; total counts a stack once, even if it recurs */
	uint64_t self_count, total_count; /* samples */
	uint64_t system, waiting; /* of the [system] and [waiting] stacks that end just below it */
	uint64_t causes;	  /* for [unattributed], of the frames below it */
};

/* Whether this is the pseudo-function of that name, such as "[system]". */
bool is_pseudo(const struct profile_function *function, const char *name);

/* The member of its caller's totals to which a function's total is added. */
enum charge { CHARGED_NOWHERE, CHARGED_AS_SYSTEM, CHARGED_AS_WAITING, CHARGED_AS_CAUSE };
enum charge function_charge(const struct profile_function *function);

/* Whether a ranking lists it. Time in the kernel is shown beside the function that caused it. */
bool function_is_ranked(const struct profile_function *function);

/* Whether a node's frame is code outside any file. A sample without any stack is not. */
bool node_is_generated(const struct profile *profile, uint32_t node);

/* What the samples that end in a node were doing. */
enum log_activity node_activity(const struct profile *profile, uint32_t node);

/* The node itself or, from one of the kernel's functions, the cause that they lie below. */
uint32_t node_above_kernel(const struct profile *profile, uint32_t node);

/* For each node, the weight of the samples that end in it or below it. */
uint64_t *profile_node_totals(const struct profile *profile);

/* For each function. */
struct totals *profile_function_totals(const struct profile *profile);

/* For each module. */
struct totals *profile_module_totals(const struct profile *profile);

/*
 * For each of group_count groups of nodes, such as modules. group_of_node has one entry per node,
 * PROFILE_NONE for a node in no group.
 */
struct totals *profile_group_totals(const struct profile *profile, const uint32_t *group_of_node,
				    size_t group_count);

/* The indexes of totals by falling self, or by falling total; ties keep their order. */
uint32_t *totals_order(const struct totals *totals, size_t count, bool by_total);
