#include "profile/load/account.h"

#include <string.h>
#include <sys/param.h>

#include "abi/excess.h"
#include "profile/load/removals.h"
#include "profile/load/shortfall.h"
#include "profile/load/unattributed.h"

/* The kernel's slowest tick, twice. */
enum { SHORT_PROCESS_NS = 20000000 };

enum { SLOWEST_EXEC_NS = 2000000000 };

static const struct log_header *previous_image(const struct builder *builder, uint32_t log)
{
	static const struct log_header none;
	uint32_t previous = builder->recording.logs.at[log].previous;
	return previous == PROFILE_NONE ? &none : &builder->recording.logs.at[previous].file.header;
}

/* Whether the log of an earlier image or of a descendant may have been removed. */
static bool may_lack_relatives(const struct builder *builder, const struct log_header *header)
{
	const struct log_removals *removals = &builder->profile->removals;
	return removals->logs && removals->until_ns + SLOWEST_EXEC_NS >= header->start_realtime_ns;
}

/* The process's CPU clock where the part of it that this log accounts for begins. */
static uint64_t begin_cpu_ns(const struct builder *builder, uint32_t log)
{
	const struct log_header *header = &builder->recording.logs.at[log].file.header;
	uint64_t begin_ns = MAX(header->cpu_begin_ns, previous_image(builder, log)->cpu_end_ns);
	if (builder->recording.logs.at[log].previous == PROFILE_NONE &&
	    !(header->flags & LOG_FLAG_FORKED) && may_lack_relatives(builder, header))
		begin_ns = MAX(begin_ns, header->cpu_at_start_ns);
	return MAX(begin_ns, builder->images[log].rotated_cpu_ns);
}

/* What a LOG_CLOCK would have said when the header was read. */
static uint64_t header_clock_ns(const struct log_header *header)
{
	return excess(excess(header->cpu_end_ns, header->cpu_begin_ns), header->cpu_paused_ns);
}

static uint64_t image_cpu_ns(const struct builder *builder, uint32_t log)
{
	const struct log_header *header = &builder->recording.logs.at[log].file.header;
	const struct image *image = &builder->images[log];
	uint64_t end_ns = header->cpu_end_ns;
	/* A live log has grown since its header was read. */
	if (image->clocks.count)
		end_ns += excess(image->clocks.at[image->clocks.count - 1].cpu_ns,
				 header_clock_ns(header));
	return excess(excess(end_ns, begin_cpu_ns(builder, log)), header->cpu_paused_ns);
}

static bool is_whole(const struct builder *builder, uint32_t log)
{
	const struct log_header *header = &builder->recording.logs.at[log].file.header;
	return !(header->flags & LOG_FLAG_WINDOWED) && !builder->images[log].rotated_cpu_ns &&
	       !may_lack_relatives(builder, header);
}

/* The image's CPU time in the part of the log that a window spared reading. */
static uint64_t skipped_cpu_ns(const struct builder *builder, uint32_t log)
{
	return excess(builder->images[log].read_from_cpu_ns, begin_cpu_ns(builder, log));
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
		run->is_partial |= builder->images[i].read_from_ns || !is_whole(builder, i) ||
				   builder->images[i].process == PROFILE_NONE;
	}
	uint64_t *times = xcalloc(count, sizeof *times);
	for (uint32_t i = 0; i < count; i++)
		if (i == logs[i].first && logs[i].file.header.flags & LOG_FLAG_RUN_ROOT &&
		    !runs[i].is_partial)
			times[runs[i].root] = excess(logs[runs[i].root].file.header.children_cpu_ns,
						     runs[i].descendants_cpu_ns);
	return times;
}

/* For the time that is neither start-up nor that of lost samples. */
static enum cause cause_of_rest(const struct builder *builder,
				const struct profile_process *process, uint64_t start_up_ns)
{
	if (process->damage)
		return CAUSE_DAMAGE;
	if (process->header.flags & LOG_FLAG_SANDBOXED)
		return CAUSE_SANDBOX;
	bool has_ended = process->header.state != LOG_RUNNING;
	if (has_ended &&
	    process->cpu_ns - start_up_ns <= SHORT_PROCESS_NS + builder->profile->period)
		return CAUSE_SHORT_PROCESS;
	if (process->header.flags & LOG_FLAG_NO_SAMPLER)
		return CAUSE_NO_SAMPLER;
	/* psym logs all else. */
	return process->header.flags & LOG_FLAG_OUTSIDE ? CAUSE_THREAD_END : CAUSE_UNKNOWN;
}

/* Each lost sample is taken to weigh what the others do. */
static uint64_t lost_cpu_ns(const struct image *image, const struct log_header *header,
			    uint64_t rest_ns)
{
	double lost = 0;
	for (size_t i = 0; i < LOG_LOSS_CAUSES; i++)
		lost += (double)header->lost[i];
	if (lost == 0 || !image->sample_count)
		return lost == 0 ? 0 : rest_ns;
	double lost_ns = lost * (double)image->covered / (double)image->sample_count;
	return lost_ns < (double)rest_ns ? (uint64_t)lost_ns : rest_ns;
}

/*
 * For each clock reading, how much of rest_ns had been missed by then. Samples may be written late,
 * so only what no later reading takes back counts.
 */
static uint64_t *missed_by_reading(const struct image *image, const struct log_header *header,
				   uint64_t rest_ns)
{
	size_t count = image->clocks.count;
	uint64_t *missed_ns = xcalloc(count + 1, sizeof *missed_ns);
	uint64_t end_ns =
		MAX(header_clock_ns(header), count ? image->clocks.at[count - 1].cpu_ns : 0);
	missed_ns[count] = rest_ns;
	for (size_t i = count; i--;) {
		const struct clock_reading *reading = &image->clocks.at[i];
		uint64_t later_ns = excess(excess(end_ns, reading->cpu_ns),
					   image->covered - reading->covered_ns);
		missed_ns[i] = MIN(missed_ns[i + 1], excess(rest_ns, later_ns));
	}
	return missed_ns;
}

/* A log that is full loses its latest samples, so the lost part is taken from the end. */
static void add_by_time(struct builder *builder, struct image *image, enum cause cause,
			uint64_t rest_ns)
{
	const struct profile_process *process = &builder->profile->processes.at[image->process];
	AUTO_FREE uint64_t *missed_ns = missed_by_reading(image, &process->header, rest_ns);
	uint64_t not_lost_ns = rest_ns - lost_cpu_ns(image, &process->header, rest_ns), done_ns = 0;
	uint64_t from_ns = MIN(MAX(process->start_ns + process->rotated_ns, image->read_from_ns),
			       process->end_ns);
	for (size_t i = 0; i <= image->clocks.count; i++) {
		uint64_t to_ns = i < image->clocks.count ? MAX(from_ns, image->clocks.at[i].time_ns)
							 : process->end_ns;
		uint64_t weight = missed_ns[i] - done_ns;
		uint64_t plain = MIN(weight, excess(not_lost_ns, done_ns));
		add_unattributed(builder, image,
				 (struct unattributed){cause, plain, from_ns, to_ns});
		add_unattributed(builder, image,
				 (struct unattributed){CAUSE_LOST, weight - plain, from_ns, to_ns});
		done_ns = missed_ns[i];
		from_ns = to_ns;
	}
}

static void add_missed_cpu_time(struct builder *builder, uint32_t log, uint64_t rest_ns)
{
	struct profile *profile = builder->profile;
	struct image *image = &builder->images[log];
	const struct profile_process *process = &profile->processes.at[image->process];
	const struct log_header *header = &process->header;
	uint64_t start_up_ns =
		MIN(rest_ns, excess(header->cpu_at_start_ns, begin_cpu_ns(builder, log)));
	if (header->flags & LOG_FLAG_FORKED || image->read_from_ns)
		start_up_ns = 0;
	add_unattributed(builder, image,
			 (struct unattributed){CAUSE_START_UP, start_up_ns, process->start_ns,
					       process->start_ns});
	add_by_time(builder, image, cause_of_rest(builder, process, start_up_ns),
		    rest_ns - start_up_ns);
	uint64_t system_ns =
		excess(header->system_cpu_ns, previous_image(builder, log)->system_cpu_ns);
	if (is_whole(builder, log) && !image->read_from_ns)
		profile->unattributed_system_ns +=
			MIN(rest_ns + image->unplaced_ns, excess(system_ns, image->system));
}

/* What the kernel counted and no record covers. */
static uint64_t missed_weight(const struct builder *builder, uint32_t log)
{
	const struct image *image = &builder->images[log];
	const struct profile *profile = builder->profile;
	if (profile_is_cpu_time(profile))
		return excess(profile->processes.at[image->process].cpu_ns,
			      image->covered + skipped_cpu_ns(builder, log));
	bool is_exact =
		profile->unit == LOG_UNIT_COUNT && !image->rotated_cpu_ns && !image->read_from_ns;
	return is_exact ? MIN(excess(image->exact_total, image->covered), PROFILE_MAX_WEIGHT) : 0;
}

static void measure_process(struct builder *builder, uint32_t log, struct profile_process *process)
{
	const struct log_header *header = &process->header;
	uint64_t exec_ns = previous_image(builder, log)->cpu_end_ns;
	process->cpu_ns = image_cpu_ns(builder, log);
	process->rotated_cpu_ns =
		excess(builder->images[log].rotated_cpu_ns, MAX(exec_ns, header->cpu_begin_ns));
	if (header->flags & LOG_FLAG_WINDOWED)
		process->paused_cpu_ns =
			header->cpu_paused_ns + excess(header->cpu_begin_ns, exec_ns);
}

/* From outside, an event runs on through exec, and a sample may stand for several processes. */
static bool shares_samples(const struct builder *builder, uint32_t log)
{
	const struct log_header *header = &builder->recording.logs.at[log].file.header;
	const struct image *image = &builder->images[log];
	return header->flags & LOG_FLAG_OUTSIDE && image->process != PROFILE_NONE &&
	       image->has_event && header->state != LOG_RUNNING;
}

/* A shortfall for each log, which is empty unless it shares samples. */
static struct shortfall *shared_shortfalls(const struct builder *builder)
{
	const struct profile *profile = builder->profile;
	size_t count = builder->recording.logs.count;
	struct shortfall *all = xcalloc(count + 1, sizeof *all);
	for (uint32_t log = 0; log < count; log++) {
		if (!shares_samples(builder, log))
			continue;
		const struct image *image = &builder->images[log];
		const char *comm = profile->processes.at[image->process].comm;
		uint64_t cpu_ns = excess(image_cpu_ns(builder, log), skipped_cpu_ns(builder, log));
		all[log] = (struct shortfall){hash_bytes(comm, strlen(comm)),
					      excess(cpu_ns, image->covered),
					      excess(image->covered, cpu_ns)};
	}
	shortfalls_offset(all, count);
	return all;
}

struct error *account_for_rest(struct builder *builder)
{
	builder->profile->removals = recording_removals(&builder->recording);
	AUTO_FREE uint64_t *unlogged_ns = unlogged_times(builder);
	AUTO_FREE struct shortfall *shortfalls = shared_shortfalls(builder);
	bool is_cpu_time = profile_is_cpu_time(builder->profile);
	for (uint32_t log = 0; log < builder->recording.logs.count; log++) {
		struct image *image = &builder->images[log];
		if (image->process == PROFILE_NONE)
			continue;
		struct profile_process *process = &builder->profile->processes.at[image->process];
		measure_process(builder, log, process);
		/* A log without any event was cut early; one with other events is not ours to
		 * count. */
		if (!image->has_event && image->has_any_event)
			continue;
		uint64_t missed = shares_samples(builder, log) ? shortfalls[log].missed_ns
							       : missed_weight(builder, log);
		if (!builder_admit_weight(builder, missed + unlogged_ns[log]))
			return weight_error(process->log_path);
		struct unattributed lifelong = {CAUSE_UNKNOWN, missed, process->start_ns,
						process->end_ns};
		if (is_cpu_time) {
			add_missed_cpu_time(builder, log, missed);
			lifelong.cause = CAUSE_CHILDREN;
			lifelong.weight = unlogged_ns[log];
		}
		add_unattributed(builder, image, lifelong);
	}
	coverage_choose(builder);
	return NULL;
}
