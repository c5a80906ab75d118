#include "profile/load/thread_slots.h"

#include <sys/param.h>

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
	uint32_t label =
		*thread.label ? intern_bytes(&threads->labels, &thread.label, sizeof thread.label)
			      : PROFILE_NONE;
	if (label == threads->label_ns.count)
		*vector_add(&threads->label_ns) = 0;
	threads->slots.at[record->slot] = (struct thread_slot){
		thread, filter_passes_thread(threads->builder->options, &thread), PROFILE_NONE,
		label, false};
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

void thread_slots_add_label_time(struct thread_slots *threads, const struct log_label_time *record)
{
	uint32_t label = threads->slots.at[record->thread_slot].label;
	threads->has_label_times = true;
	if (label != PROFILE_NONE)
		threads->label_ns.at[label] += record->set_ns;
}

void thread_slots_check_stack(struct thread_slots *threads, struct log_sample *sample)
{
	struct thread_slot *slot = &threads->slots.at[sample->thread_slot];
	slot->has_stack |= sample->activity != LOG_RUNNABLE;
	if (!slot->has_stack && is_listed(threads->builder->options->labels))
		sample->node_slot = LOG_NODE_TRUNCATED;
}

struct thread_share thread_slots_charge(struct thread_slots *threads, uint32_t slot,
					uint64_t weight, struct thread_share *rest)
{
	const struct thread_slot *found = &threads->slots.at[slot];
	struct thread_share share = {thread_slots_find(threads, slot), weight};
	if (threads->has_label_times && found->label != PROFILE_NONE) {
		share.weight = MIN(weight, threads->label_ns.at[found->label]);
		threads->label_ns.at[found->label] -= share.weight;
	}
	*rest = (struct thread_share){PROFILE_NONE, weight - share.weight};
	if (!rest->weight)
		return share;
	struct profile_thread unlabelled = found->thread;
	unlabelled.label = intern(&threads->builder->profile->strings, "");
	if (filter_passes_thread(threads->builder->options, &unlabelled))
		rest->thread = index_of(threads, &unlabelled);
	return share;
}

void thread_slots_free(struct thread_slots *threads)
{
	string_pool_free(&threads->labels);
	vector_free(&threads->label_ns);
	vector_free(&threads->slots);
	vector_free(&threads->indexes);
	string_pool_free(&threads->keys);
}
