#include "profile/query/waits.h"

#include "profile/query/own_code.h"

static const struct profile_frame *own_frame(const struct stack_sums *sums, uint32_t node)
{
	static const struct profile_frame none;
	const struct profile *profile = sums->profile;
	for (; sums->by_line && node != PROFILE_NONE; node = profile->nodes.at[node].parent)
		if (sums->by_line[node_frame(profile, node)->function])
			return node_frame(profile, node);
	return &none;
}

/* The functions, and then the line. */
static uint32_t key_of(struct stack_sums *sums, uint32_t leaf)
{
	const struct profile *profile = sums->profile;
	uint32_t *key = intmap_slot(&sums->key_by_node, leaf), node = leaf;
	if (*key != INTMAP_NONE)
		return *key;
	while (node_function(profile, node)->kind == FUNCTION_PSEUDO &&
	       profile->nodes.at[node].parent != PROFILE_NONE)
		node = profile->nodes.at[node].parent;
	struct function_list functions = {0};
	stack_functions(profile, node, sums->is_own, sums->depth, &functions);
	*vector_add(&functions) = own_frame(sums, node)->line;
	*key = intern_bytes(&sums->keys, functions.at, functions.count * sizeof *functions.at);
	vector_free(&functions);
	return *key;
}

/* Whether this is the first time that the thread is met in that place. */
static bool is_new_thread(struct stack_sums *sums, uint64_t place, uint32_t index)
{
	const struct profile_thread *thread = &sums->profile->threads.at[index];
	uint32_t *seen =
		intmap_slot(&sums->counted_threads,
			    hash_mix(hash_mix(1, place), pair_key(thread->process, thread->tid)));
	bool is_new = *seen == INTMAP_NONE;
	*seen = 0;
	return is_new;
}

void stack_sums_add(struct stack_sums *sums, uint32_t index, const struct profile_sample *sample)
{
	while (sums->groups.count <= index)
		*vector_add(&sums->groups) = (struct stack_group){0};
	struct stack_group *group = &sums->groups.at[index];
	uint32_t key = key_of(sums, sample->node);
	uint32_t *slot = intmap_slot(&sums->stack_by_key, pair_key(index, key));
	if (*slot == INTMAP_NONE) {
		struct interned functions = sums->keys.strings.at[key];
		*slot = (uint32_t)group->stacks.count;
		const struct profile_frame *own = own_frame(sums, sample->node);
		*vector_add(&group->stacks) = (struct summed_stack){
			(const void *)functions.text, functions.size / sizeof(uint32_t) - 1,
			.line = own->file ? own->line : 0, .file = own->line ? own->file : NULL};
	}
	struct summed_stack *stack = &group->stacks.at[*slot];
	stack->weight += sample->weight;
	stack->thread_count += is_new_thread(sums, pair_key(index, key), sample->thread);
	group->weight += sample->weight;
	group->thread_count += is_new_thread(sums, pair_key(index, PROFILE_NONE), sample->thread);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct summed_stack *a = left, *b = right;
	return (a->weight < b->weight) - (a->weight > b->weight);
}

void stack_sums_sort(struct stack_sums *sums)
{
	for (size_t i = 0; i < sums->groups.count; i++)
		if (sums->groups.at[i].stacks.count)
			qsort(sums->groups.at[i].stacks.at, sums->groups.at[i].stacks.count,
			      sizeof(struct summed_stack), heaviest_first);
}

struct stack_sums profile_lock_sums(const struct profile *profile, const bool *is_own,
				    bool all_frames, size_t depth)
{
	struct stack_sums sums = {profile, all_frames ? NULL : is_own, depth, .by_line = is_own};
	while (sums.groups.count < profile->locks.count)
		*vector_add(&sums.groups) = (struct stack_group){0};
	for (size_t i = 0; i < profile->lock_uses.count; i++) {
		struct lock_use use = profile->lock_uses.at[i];
		stack_sums_add(&sums, use.lock, &profile->samples.at[use.sample]);
	}
	stack_sums_sort(&sums);
	return sums;
}

void stack_sums_free(struct stack_sums *sums)
{
	for (size_t i = 0; i < sums->groups.count; i++)
		vector_free(&sums->groups.at[i].stacks);
	vector_free(&sums->groups);
	string_pool_free(&sums->keys);
	intmap_free(&sums->key_by_node);
	intmap_free(&sums->stack_by_key);
	intmap_free(&sums->counted_threads);
}
