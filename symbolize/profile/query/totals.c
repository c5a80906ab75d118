#include "profile/query/totals.h"

#include <string.h>

bool is_pseudo(const struct profile_function *function, const char *name)
{
	return function->kind == FUNCTION_PSEUDO && !strcmp(function->name, name);
}

enum charge function_charge(const struct profile_function *function)
{
	if (is_pseudo(function, "[system]"))
		return CHARGED_AS_SYSTEM;
	if (is_pseudo(function, "[waiting]"))
		return CHARGED_AS_WAITING;
	return function->is_unattributed ? CHARGED_AS_CAUSE : CHARGED_NOWHERE;
}

bool function_is_ranked(const struct profile_function *function)
{
	return function->kind != FUNCTION_PSEUDO || is_pseudo(function, UNATTRIBUTED_FRAME) ||
	       is_pseudo(function, "[truncated]") || is_pseudo(function, STACKLESS_FRAME);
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
		totals[i] += node_self(profile, (uint32_t)i).weight;
		if (node->parent != PROFILE_NONE)
			totals[node->parent] += totals[i];
	}
	return totals;
}

static void charge_caller(struct totals *caller, const struct profile_function *callee,
			  uint64_t weight)
{
	enum charge charge = function_charge(callee);
	if (charge == CHARGED_AS_SYSTEM)
		caller->system += weight;
	else if (charge == CHARGED_AS_WAITING)
		caller->waiting += weight;
	else if (charge == CHARGED_AS_CAUSE)
		caller->causes += weight;
}

/* A depth-first walk. What lies below a node is what has been met between entering and leaving. */
struct walk {
	const struct profile *profile;
	const uint32_t *group_of_node;
	struct totals *totals;
	uint32_t *on_path; /* by group: how many of its nodes */
	struct node_tally met;
	VECTOR(struct node_tally) path; /* each node, with what had been met before it */
};

static void enter(struct walk *walk, uint32_t node)
{
	struct node_tally self = node_self(walk->profile, node);
	*vector_add(&walk->path) = (struct node_tally){walk->met.weight, walk->met.count, node};
	walk->met.weight += self.weight;
	walk->met.count += self.count;
	uint32_t group = walk->group_of_node[node];
	if (group == PROFILE_NONE)
		return;
	walk->on_path[group]++;
	walk->totals[group].self += self.weight;
	walk->totals[group].self_count += self.count;
}

static void leave(struct walk *walk)
{
	struct node_tally before = walk->path.at[--walk->path.count];
	uint64_t weight = walk->met.weight - before.weight;
	uint32_t parent = walk->profile->nodes.at[before.node].parent;
	const struct profile_function *function = node_function(walk->profile, before.node);
	if (function->kind == FUNCTION_PSEUDO && parent != PROFILE_NONE &&
	    walk->group_of_node[parent] != PROFILE_NONE)
		charge_caller(&walk->totals[walk->group_of_node[parent]], function, weight);
	uint32_t group = walk->group_of_node[before.node];
	if (group == PROFILE_NONE || --walk->on_path[group])
		return;
	walk->totals[group].total += weight;
	walk->totals[group].total_count += walk->met.count - before.count;
}

struct totals *profile_group_totals(const struct profile *profile, const uint32_t *group_of_node,
				    size_t group_count)
{
	AUTO_FREE uint32_t *on_path = xcalloc(group_count, sizeof *on_path);
	struct walk walk = {profile, group_of_node, xcalloc(group_count, sizeof *walk.totals),
			    .on_path = on_path};
	struct child_index children = child_index_new(&profile->nodes);
	struct node_list waiting = {0};
	append_children(&children, PROFILE_NONE, &waiting);
	while (waiting.count) {
		uint32_t node = waiting.at[--waiting.count];
		while (walk.path.count &&
		       walk.path.at[walk.path.count - 1].node != profile->nodes.at[node].parent)
			leave(&walk);
		enter(&walk, node);
		append_children(&children, node, &waiting);
	}
	while (walk.path.count)
		leave(&walk);
	child_index_free(&children);
	vector_free(&waiting);
	vector_free(&walk.path);
	return walk.totals;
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
