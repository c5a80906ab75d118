#include "profile/query/kernel_time.h"

#include <string.h>

#include "profile/query/own_code.h"
#include "profile/query/totals.h"

struct gathering {
	struct kernel_time time;
	struct intmap cause_by_function, stack_by_key;
	const bool *is_own;
	struct function_list key; /* the cause's function, then those of the stack */
};

static const char *cause_name(struct string_pool *pool, const char *pseudo)
{
	static const char prefix[] = "[syscall ";
	if (!strcmp(pseudo, "[syscall ?]"))
		return "(unknown call)";
	if (!strcmp(pseudo, "[for a CPU]"))
		return "(waiting for a CPU)";
	if (!strcmp(pseudo, STACKLESS_FRAME))
		return "(not sampled)";
	if (strncmp(pseudo, prefix, strlen(prefix)) != 0)
		return "(page fault)";
	pseudo += strlen(prefix);
	AUTO_FREE char *name = xstrndup(pseudo, strcspn(pseudo, "]"));
	return intern(pool, name);
}

static struct kernel_cause *find_cause(struct gathering *gathering, const struct profile *profile,
				       uint32_t function)
{
	struct kernel_time *time = &gathering->time;
	uint32_t *index = intmap_slot(&gathering->cause_by_function, function);
	if (*index == INTMAP_NONE) {
		*index = (uint32_t)time->causes.count;
		*vector_add(&time->causes) = (struct kernel_cause){
			.name = cause_name(&time->pool, profile->functions.at[function].name)};
	}
	return &time->causes.at[*index];
}

static struct kernel_stack *find_stack(struct gathering *gathering, struct kernel_cause *cause)
{
	struct string_pool *pool = &gathering->time.pool;
	uint32_t id =
		intern_bytes(pool, gathering->key.at, gathering->key.count * sizeof(uint32_t));
	uint32_t *index = intmap_slot(&gathering->stack_by_key, id);
	if (*index == INTMAP_NONE) {
		*index = (uint32_t)cause->stacks.count;
		const uint32_t *key = (const void *)pool->strings.at[id].text;
		*vector_add(&cause->stacks) =
			(struct kernel_stack){key + 1, gathering->key.count - 1, 0, 0};
	}
	return &cause->stacks.at[*index];
}

static void add_node(struct gathering *gathering, const struct profile *profile, uint32_t leaf,
		     bool is_on_cpu, size_t depth)
{
	const struct profile_node *nodes = profile->nodes.at;
	uint64_t weight = node_self(profile, leaf).weight;
	leaf = node_above_kernel(profile, leaf);
	gathering->key.count = 0;
	*vector_add(&gathering->key) = node_frame(profile, leaf)->function;
	if (depth)
		stack_functions(profile, nodes[nodes[leaf].parent].parent, gathering->is_own, depth,
				&gathering->key);
	struct kernel_cause *cause =
		find_cause(gathering, profile, profile->frames.at[nodes[leaf].frame].function);
	struct kernel_stack *stack = find_stack(gathering, cause);
	*(is_on_cpu ? &cause->on_cpu : &cause->off_cpu) += weight;
	*(is_on_cpu ? &stack->on_cpu : &stack->off_cpu) += weight;
}

static int heavier(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}

static int by_cause_time(const void *left, const void *right)
{
	const struct kernel_cause *a = left, *b = right;
	int order = heavier(a->on_cpu + a->off_cpu, b->on_cpu + b->off_cpu);
	return order ? order : strcmp(a->name, b->name);
}

static int by_stack_time(const void *left, const void *right)
{
	const struct kernel_stack *a = left, *b = right;
	return heavier(a->on_cpu + a->off_cpu, b->on_cpu + b->off_cpu);
}

struct kernel_time profile_kernel_time(const struct profile *profile, const bool *is_own,
				       size_t depth)
{
	struct gathering gathering = {.is_own = is_own};
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		enum log_activity activity =
			node_self(profile, i).weight ? node_activity(profile, i) : LOG_IN_USER;
		if (activity != LOG_IN_USER)
			add_node(&gathering, profile, i, activity == LOG_IN_SYSTEM, depth);
	}
	intmap_free(&gathering.cause_by_function);
	intmap_free(&gathering.stack_by_key);
	vector_free(&gathering.key);

	struct kernel_cause *causes = gathering.time.causes.at;
	for (size_t i = 0; i < gathering.time.causes.count; i++)
		qsort(causes[i].stacks.at, causes[i].stacks.count, sizeof(struct kernel_stack),
		      by_stack_time);
	if (causes)
		qsort(causes, gathering.time.causes.count, sizeof *causes, by_cause_time);
	return gathering.time;
}

void kernel_time_free(struct kernel_time *time)
{
	for (size_t i = 0; i < time->causes.count; i++)
		vector_free(&time->causes.at[i].stacks);
	vector_free(&time->causes);
	string_pool_free(&time->pool);
}
