#include "profile/load/thread_slots.h"

#include "profile/load/filter.h"

void thread_slots_define(struct thread_slots *threads, const struct log_thread_record *record)
{
	struct profile *profile = threads->builder->profile;
	struct profile_thread thread = {
		.process = threads->process,
		.tid = record->tid,
		.name = *record->name ? intern(&profile->strings, record->name)
				      : profile->processes.at[threads->process].comm,
		.label = intern(&profile->strings, record->label),
	};
	if (record->slot == threads->slots.count)
		(void)vector_add(&threads->slots);
	threads->slots.at[record->slot] = (struct thread_slot){
		thread, filter_passes_thread(threads->builder->options, &thread), PROFILE_NONE};
}

static uint32_t index_of(struct thread_slots *threads, const struct profile_thread *thread)
{
	const uintptr_t key[] = {thread->tid, (uintptr_t)thread->name, (uintptr_t)thread->label};
	uint32_t id = intern_bytes(&threads->keys, key, sizeof key);
	if (id == threads->indexes.count)
		*vector_add(&threads->indexes) = builder_add_thread(threads->builder, thread);
	return threads->indexes.at[id];
}

uint32_t thread_slots_find(struct thread_slots *threads, uint32_t slot)
{
	struct thread_slot *found = &threads->slots.at[slot];
	/* Even if filtered out: the error for a filter that matches nothing lists them all. */
	if (found->index == PROFILE_NONE)
		found->index = index_of(threads, &found->thread);
	return found->passes ? found->index : PROFILE_NONE;
}

void thread_slots_free(struct thread_slots *threads)
{
	vector_free(&threads->slots);
	vector_free(&threads->indexes);
	string_pool_free(&threads->keys);
}
