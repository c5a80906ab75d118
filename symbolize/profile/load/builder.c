#include "profile/load/builder.h"

#include <sys/param.h>

bool builder_admit_weight(struct builder *builder, uint64_t weight)
{
	builder->all_weights += weight;
	return builder->all_weights < PROFILE_MAX_WEIGHT;
}

struct error *weight_error(const char *path)
{
	return error_with_remedy("it is probably damaged: move it out of the folder",
				 "with %s the weights add up to more than the limit of 2^62", path);
}

void profile_tally(struct profile *profile, const struct profile_sample *sample, unsigned activity)
{
	unsigned count = activity != NO_ACTIVITY;
	struct profile_thread *thread = &profile->threads.at[sample->thread];
	thread->weight += sample->weight;
	profile->processes.at[thread->process].weight += sample->weight;
	profile->total_weight += sample->weight;
	profile->sample_count += count;
	if (count)
		thread->by_activity[activity] += sample->weight;
}

void builder_tally(struct builder *builder, const struct profile_sample *sample, unsigned activity)
{
	stack_tree_add(&builder->site_nodes,
		       (struct node_tally){sample->weight, activity != NO_ACTIVITY, sample->node});
	profile_tally(builder->profile, sample, activity);
}

uint32_t builder_add_thread(struct builder *builder, const struct profile_thread *thread)
{
	*vector_add(&builder->profile->threads) = *thread;
	*vector_add(&builder->latest_ns) = 0;
	return (uint32_t)builder->profile->threads.count - 1;
}

uint64_t builder_order_time(struct builder *builder, uint32_t thread, uint64_t time_ns)
{
	if (thread == PROFILE_NONE)
		return time_ns;
	return builder->latest_ns.at[thread] = MAX(builder->latest_ns.at[thread], time_ns);
}
