#include "profile/query/totals.h"

#include <string.h>

bool is_pseudo(const struct profile_function *function, const char *name)
{
	return function->kind == FUNCTION_PSEUDO && !strcmp(function->name, name);
}

bool node_is_generated(const struct profile *profile, uint32_t node)
{
	return node_function(profile, node)->module == PROFILE_NONE &&
	       node_frame(profile, node)->address;
}

uint32_t node_above_kernel(const struct profile *profile, uint32_t node)
{
	while (node_function(profile, node)->language == LOG_LANGUAGE_KERNEL &&
	       profile->nodes.at[node].parent != PROFILE_NONE)
		node = profile->nodes.at[node].parent;
	return node;
}

enum log_activity node_activity(const struct profile *profile, uint32_t node)
{
	node = node_above_kernel(profile, node);
	uint32_t parent = profile->nodes.at[node].parent;
	if (parent == PROFILE_NONE || node_function(profile, node)->kind != FUNCTION_PSEUDO)
		return LOG_IN_USER;
	if (is_pseudo(node_function(profile, parent), "[system]"))
		return LOG_IN_SYSTEM;
	if (!is_pseudo(node_function(profile, parent), "[waiting]"))
		return LOG_IN_USER;
	return is_pseudo(node_function(profile, node), "[for a CPU]") ? LOG_RUNNABLE : LOG_BLOCKED;
}

uint64_t *profile_node_totals(const struct profile *profile)
{
	uint64_t *totals = xcalloc(profile->nodes.count, sizeof *totals);
	for (size_t i = profile->nodes.count; i--;) {
		const struct profile_node *node = &profile->nodes.at[i];
		totals[i] += node->self_weight;
		if (node->parent != PROFILE_NONE)
			totals[node->parent] += totals[i];
	}
	return totals;
}

struct subtree {
	uint64_t weight, count;
	uint32_t size;	    /* in nodes */
	uint32_t next_rank; /* where its next child goes in depth-first order */
};

static struct subtree *measure_subtrees(const struct profile *profile)
{
	struct subtree *subtrees = xcalloc(profile->nodes.count, sizeof *subtrees);
	for (size_t i = profile->nodes.count; i--;) {
		const struct profile_node *node = &profile->nodes.at[i];
		subtrees[i].weight += node->self_weight;
		subtrees[i].count += node->self_count;
		subtrees[i].size++;
		if (node->parent == PROFILE_NONE)
			continue;
		subtrees[node->parent].weight += subtrees[i].weight;
		subtrees[node->parent].count += subtrees[i].count;
		subtrees[node->parent].size += subtrees[i].size;
	}
	return subtrees;
}

static uint32_t *depth_first_order(const struct profile *profile, struct subtree *subtrees)
{
	uint32_t *order = xcalloc(profile->nodes.count, sizeof *order), next_root_rank = 0;
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		uint32_t parent = profile->nodes.at[i].parent;
		uint32_t *rank =
			parent == PROFILE_NONE ? &next_root_rank : &subtrees[parent].next_rank;
		order[*rank] = i;
		subtrees[i].next_rank = *rank + 1;
		*rank += subtrees[i].size;
	}
	return order;
}

static void charge_caller(struct totals *caller, const struct profile_function *callee,
			  uint64_t weight)
{
	if (is_pseudo(callee, "[system]"))
		caller->system += weight;
	else if (is_pseudo(callee, "[waiting]"))
		caller->waiting += weight;
	else if (callee->is_unattributed)
		caller->causes += weight;
}

struct totals *profile_group_totals(const struct profile *profile, const uint32_t *group_of_node,
				    size_t group_count)
{
	struct totals *totals = xcalloc(group_count, sizeof *totals);
	AUTO_FREE struct subtree *subtrees = measure_subtrees(profile);
	AUTO_FREE uint32_t *order = depth_first_order(profile, subtrees);
	/* Nodes ranked below this lie under one of the same group, which has counted them. */
	AUTO_FREE uint32_t *counted_until = xcalloc(group_count, sizeof *counted_until);
	for (uint32_t rank = 0; rank < profile->nodes.count; rank++) {
		uint32_t index = order[rank], group = group_of_node[index];
		const struct profile_node *node = &profile->nodes.at[index];
		if (node->parent != PROFILE_NONE && group_of_node[node->parent] != PROFILE_NONE)
			charge_caller(&totals[group_of_node[node->parent]],
				      node_function(profile, index), subtrees[index].weight);
		if (group == PROFILE_NONE)
			continue;
		totals[group].self += node->self_weight;
		totals[group].self_count += node->self_count;
		if (rank < counted_until[group])
			continue;
		totals[group].total += subtrees[index].weight;
		totals[group].total_count += subtrees[index].count;
		counted_until[group] = rank + subtrees[index].size;
	}
	return totals;
}

struct totals *profile_function_totals(const struct profile *profile)
{
	AUTO_FREE uint32_t *functions = xcalloc(profile->nodes.count, sizeof *functions);
	for (size_t i = 0; i < profile->nodes.count; i++)
		functions[i] = node_frame(profile, i)->function;
	return profile_group_totals(profile, functions, profile->functions.count);
}

struct totals *profile_module_totals(const struct profile *profile)
{
	AUTO_FREE uint32_t *modules = xcalloc(profile->nodes.count, sizeof *modules);
	for (uint32_t i = 0; i < profile->nodes.count; i++)
		modules[i] = node_function(profile, i)->module;
	return profile_group_totals(profile, modules, profile->modules.count);
}

struct ordering {
	const struct totals *totals;
	bool by_total;
};

static int compare_totals(const void *left, const void *right, void *context)
{
	const struct ordering *ordering = context;
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	const struct totals *a = &ordering->totals[i], *b = &ordering->totals[j];
	if (a->self != b->self && (!ordering->by_total || a->total == b->total))
		return a->self < b->self ? 1 : -1;
	if (a->total != b->total)
		return a->total < b->total ? 1 : -1;
	return (i > j) - (i < j);
}

uint32_t *totals_order(const struct totals *totals, size_t count, bool by_total)
{
	uint32_t *order = xcalloc(count, sizeof *order);
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof *order, compare_totals, &(struct ordering){totals, by_total});
	return order;
}
