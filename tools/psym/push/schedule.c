#include "psym/push/schedule.h"

#include <sys/param.h>

static uint64_t window_of(const struct profile *profile, struct grid grid, size_t sample)
{
	return grid_window(grid, profile->start_realtime_ns + profile->samples.at[sample].time_ns);
}

/* A sample that was written after a later one goes into that one's window. */
static void slice_log(struct schedule *schedule, struct grid grid, uint32_t process)
{
	const struct unsent_log *log = &schedule->unsent->logs.at[process];
	struct slice *slice = NULL;
	for (size_t i = log->first_sample; i < log->end_sample; i++) {
		uint64_t window = window_of(schedule->unsent->profile, grid, i);
		if (!slice || window > slice->window) {
			slice = vector_add(&schedule->slices);
			*slice = (struct slice){.window = window, .first = i, .process = process};
		}
		slice->end = i + 1;
	}
}

static void add_share(struct schedule *schedule, struct slice slice)
{
	if (slice.share)
		*vector_add(&schedule->slices) = slice;
}

/* Time that has no date is spread like its log's samples, so that no window has a false peak. */
static void spread_rest(struct schedule *schedule, struct grid grid, size_t sample,
			const size_t *first_slices)
{
	const struct profile *profile = schedule->unsent->profile;
	const struct profile_thread *thread =
		&profile->threads.at[profile->samples.at[sample].thread];
	uint32_t process = thread->process;
	const struct unsent_log *log = &schedule->unsent->logs.at[process];
	uint64_t weight = profile->samples.at[sample].weight;
	struct slice rest = {window_of(profile, grid, sample), sample, sample + 1, process, weight};
	size_t samples_left = thread->is_undated ? log->end_sample - log->first_sample : 0;
	if (!samples_left)
		add_share(schedule, rest);
	for (size_t i = first_slices[process]; samples_left; i++) {
		size_t count = schedule->slices.at[i].end - schedule->slices.at[i].first;
		rest.window = schedule->slices.at[i].window;
		rest.share = (uint64_t)((unsigned __int128)weight * count / samples_left);
		add_share(schedule, rest);
		weight -= rest.share;
		samples_left -= count;
	}
}

static int by_window(const void *left, const void *right)
{
	const struct slice *a = left, *b = right;
	if (a->window != b->window)
		return a->window < b->window ? -1 : 1;
	return (a->first > b->first) - (a->first < b->first);
}

static void finish_log(const struct unsent_log *log)
{
	if (!log->end_position)
		return;
	log->mark->position = log->end_position;
	log->mark->header_hash = log->header_hash;
}

void schedule_make(struct schedule *schedule, struct unsent *unsent, struct grid grid)
{
	size_t log_count = unsent->logs.count;
	*schedule = (struct schedule){unsent, .slices_left = xcalloc(log_count, sizeof(size_t))};
	AUTO_FREE size_t *first_slices = xcalloc(log_count, sizeof *first_slices);
	for (uint32_t i = 0; i < log_count; i++) {
		first_slices[i] = schedule->slices.count;
		slice_log(schedule, grid, i);
	}
	for (size_t i = unsent->positions.count; i < unsent->profile->samples.count; i++)
		spread_rest(schedule, grid, i, first_slices);
	if (schedule->slices.count)
		qsort(schedule->slices.at, schedule->slices.count, sizeof(struct slice), by_window);
	for (size_t i = 0; i < schedule->slices.count; i++)
		schedule->slices_left[schedule->slices.at[i].process]++;
	for (size_t i = 0; i < log_count; i++)
		if (schedule->slices_left[i])
			unsent->logs.at[i].mark->header_hash = 0;
		else
			finish_log(&unsent->logs.at[i]);
}

void schedule_free(struct schedule *schedule)
{
	vector_free(&schedule->slices);
	free(schedule->slices_left);
}

struct profile_sample schedule_next(const struct schedule *schedule, struct cursor *cursor)
{
	const struct slice *slice = &schedule->slices.at[cursor->slice];
	struct profile_sample sample =
		schedule->unsent->profile->samples.at[slice->first + cursor->offset++];
	if (slice->share)
		sample.weight = slice->share;
	if (slice->first + cursor->offset == slice->end)
		*cursor = (struct cursor){cursor->slice + 1, 0};
	return sample;
}

uint64_t schedule_mark(struct schedule *schedule, struct cursor from, struct cursor to)
{
	uint64_t total = 0;
	while (from.slice != to.slice || from.offset != to.offset) {
		const struct slice *slice = &schedule->slices.at[from.slice];
		const struct unsent_log *log = &schedule->unsent->logs.at[slice->process];
		if (!slice->share)
			log->mark->position =
				schedule->unsent->positions.at[slice->first + from.offset];
		uint64_t weight = schedule_next(schedule, &from).weight;
		log->mark->weight += weight;
		total += weight;
		if (!from.offset && !--schedule->slices_left[slice->process])
			finish_log(log);
	}
	return total;
}
