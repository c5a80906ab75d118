#include "profile/load/account.h"

#include <sys/param.h>

#include "profile/load/tree.h"

static uint64_t excess(uint64_t value, uint64_t other)
{
	return value > other ? value - other : 0;
}

static const struct log_header *previous_image(const struct builder *builder, uint32_t log)
{
	static const struct log_header none;
	uint32_t previous = builder->recording.logs.at[log].previous;
	return previous == PROFILE_NONE ? &none : &builder->recording.logs.at[previous].file.header;
}

static uint64_t image_cpu_ns(const struct builder *builder, uint32_t log)
{
	const struct log_header *header = &builder->recording.logs.at[log].file.header;
	uint64_t begin_ns = MAX(header->cpu_begin_ns, previous_image(builder, log)->cpu_end_ns);
	begin_ns = MAX(begin_ns, builder->images[log].rotated_cpu_ns);
	return excess(excess(header->cpu_end_ns, begin_ns), header->cpu_paused_ns);
}

static bool is_whole(const struct builder *builder, uint32_t log)
{
	return !(builder->recording.logs.at[log].file.header.flags & LOG_FLAG_WINDOWED) &&
	       !builder->images[log].rotated_cpu_ns;
}

struct run_account {
	uint32_t root; /* the latest image of the run's first process */
	uint64_t descendants_cpu_ns;
	bool is_partial;
};

/* For each log, the time of descendants that left none: static programs, and forks that exec. */
static uint64_t *unlogged_times(const struct builder *builder)
{
	const struct recorded_log *logs = builder->recording.logs.at;
	size_t count = builder->recording.logs.count;
	AUTO_FREE struct run_account *runs = xcalloc(count, sizeof *runs);
	for (uint32_t i = 0; i < count; i++) {
		struct run_account *run = &runs[logs[i].first];
		if (i == logs[i].first || logs[i].previous == run->root)
			run->root = i;
		else
			run->descendants_cpu_ns += image_cpu_ns(builder, i);
		run->is_partial |=
			!is_whole(builder, i) || builder->images[i].process == PROFILE_NONE;
	}
	uint64_t *times = xcalloc(count, sizeof *times);
	for (uint32_t i = 0; i < count; i++)
		if (i == logs[i].first && logs[i].file.header.flags & LOG_FLAG_RUN_ROOT &&
		    !runs[i].is_partial)
			times[runs[i].root] = excess(logs[runs[i].root].file.header.children_cpu_ns,
						     runs[i].descendants_cpu_ns);
	return times;
}

static void add_unattributed(struct builder *builder, uint32_t process, uint64_t weight)
{
	struct profile *profile = builder->profile;
	const char *name = intern(&profile->strings, "[unattributed]");
	struct profile_sample sample = {
		.time_ns = profile->processes.at[process].end_ns,
		.weight = weight,
		.node = tree_node(builder, PROFILE_NONE, tree_pseudo_site(builder, name)),
		.thread = (uint32_t)profile->threads.count,
	};
	*vector_add(&profile->threads) =
		(struct profile_thread){.process = process, .name = name, .label = ""};
	builder_tally(builder, &sample, NO_ACTIVITY);
	if (builder->keeps_samples)
		*vector_add(&builder->samples) = sample;
}

static uint64_t unsampled_cpu_ns(struct builder *builder, uint32_t log, uint64_t unlogged_ns)
{
	struct profile *profile = builder->profile;
	const struct image *image = &builder->images[log];
	const struct profile_process *process = &profile->processes.at[image->process];
	/* A log without any event was cut early; one with other events is not ours to count. */
	if (!image->has_event && image->has_any_event)
		return 0;
	uint64_t rest_ns = excess(process->cpu_ns, image->sampled);
	uint64_t system_ns =
		excess(process->header.system_cpu_ns, previous_image(builder, log)->system_cpu_ns);
	if (is_whole(builder, log))
		profile->unattributed_system_ns += MIN(rest_ns, excess(system_ns, image->system));
	profile->unlogged_cpu_ns += unlogged_ns;
	return rest_ns + unlogged_ns;
}

static uint64_t unsampled(struct builder *builder, uint32_t log, uint64_t unlogged_ns)
{
	const struct image *image = &builder->images[log];
	if (builder->filters_threads_or_time)
		return 0;
	if (profile_is_cpu_time(builder->profile))
		return unsampled_cpu_ns(builder, log, unlogged_ns);
	bool is_exact = builder->profile->unit == LOG_UNIT_COUNT && !image->rotated_cpu_ns;
	return is_exact ? MIN(excess(image->exact_total, image->sampled), PROFILE_MAX_WEIGHT) : 0;
}

struct error *account_for_rest(struct builder *builder)
{
	AUTO_FREE uint64_t *unlogged_ns = unlogged_times(builder);
	for (uint32_t log = 0; log < builder->recording.logs.count; log++) {
		uint32_t index = builder->images[log].process;
		if (index == PROFILE_NONE)
			continue;
		struct profile_process *process = &builder->profile->processes.at[index];
		process->cpu_ns = image_cpu_ns(builder, log);
		uint64_t weight = unsampled(builder, log, unlogged_ns[log]);
		if (!builder_admit_weight(builder, weight))
			return weight_error(process->log_path);
		if (weight)
			add_unattributed(builder, index, weight);
	}
	return NULL;
}
