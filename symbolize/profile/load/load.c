#include <string.h>
#include <sys/param.h>

#include "profile/load/account.h"
#include "profile/load/events.h"
#include "profile/load/filter.h"
#include "profile/load/fold.h"
#include "profile/load/ingest.h"
#include "profile/load/locks.h"
#include "profile/load/naming.h"
#include "profile/load/prune.h"
#include "profile/load/window.h"
#include "profile/quality/losses.h"
#include "profile/quality/truncation.h"

enum { MOST_TRIES = 4 };

static struct profile_process describe_process(struct profile *profile,
					       const struct recorded_log *log)
{
	const struct log_header *header = &log->file.header;
	const char *comm = intern(&profile->strings, log_comm(header).text);
	uint64_t start_ns = header->start_realtime_ns - profile->start_realtime_ns;
	return (struct profile_process){
		.pid = header->pid,
		.comm = comm,
		.command = comm,
		.engine = header->engine == LOG_ENGINE_PERF ? LOG_ENGINE_PERF : LOG_ENGINE_TIMER,
		.machine = header->machine,
		.start_ns = start_ns,
		.end_ns = start_ns + (MAX(header->end_ns, header->start_ns) - header->start_ns),
		.header = *header,
		.log_path = intern(&profile->strings, log->file.path),
		.host = "",
		.run = log->run,
	};
}

/* Times count from the start of all logs, so that they mean the same with any choice of process. */
static struct error *choose_processes(struct builder *builder)
{
	struct profile *profile = builder->profile;
	const struct recorded_log *logs = builder->recording.logs.at;
	size_t count = builder->recording.logs.count;
	profile->start_realtime_ns = UINT64_MAX;
	for (size_t i = 0; i < count; i++)
		profile->start_realtime_ns =
			MIN(profile->start_realtime_ns, logs[i].file.header.start_realtime_ns);
	builder->images = xcalloc(count, sizeof *builder->images);
	for (size_t i = 0; i < count; i++) {
		struct profile_process process = describe_process(profile, &logs[i]);
		profile->duration_ns = MAX(profile->duration_ns, process.end_ns);
		builder->images[i].process = PROFILE_NONE;
		if (!filter_passes_process(builder->options, &process.header))
			continue;
		builder->images[i].process = (uint32_t)profile->processes.count;
		*vector_add(&profile->processes) = process;
	}
	return profile->processes.count ? NULL
					: filter_no_process(&builder->recording, builder->options);
}

/* As when a folder is named beside its pack. */
static void warn_of_copies(struct profile *profile)
{
	struct intmap firsts = {0};
	for (uint32_t i = 0; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		uint32_t *first = intmap_slot(&firsts, image_key(&process->header));
		if (*first == INTMAP_NONE) {
			*first = i;
			continue;
		}
		notices_warn(&profile->notices, "counted-twice",
			     error_with_remedy("name each recording once: the folder or its pack",
					       "%s is counted twice: it is the same log as %s",
					       process->log_path,
					       profile->processes.at[*first].log_path));
	}
	intmap_free(&firsts);
}

static bool filters_threads(const struct profile_options *options)
{
	return is_listed(options->tids) || is_listed(options->threads) ||
	       is_listed(options->labels);
}

static bool filters_functions(const struct profile_options *options)
{
	return is_listed(options->focus) || is_listed(options->ignore);
}

static void set_filters(struct builder *builder)
{
	struct profile *profile = builder->profile;
	const struct profile_options *options = builder->options;
	profile->shows_all_ticks = options->all_ticks;
	builder->filters_threads = filters_threads(options);
	builder->filters_time = profile->from_ns || profile->to_ns <= profile->duration_ns;
	profile->filtered =
		builder->filters_threads || builder->filters_time || filters_functions(options);
	builder->finds_locks = options->locks && !strcmp(profile->event, EVENT_WALL);
	builder->keeps_samples = !options->totals_only || builder->finds_locks ||
				 filters_functions(options) || profile->is_heap;
}

static struct error *check_filters(struct builder *builder)
{
	struct profile *profile = builder->profile;
	for (size_t i = 0; i < profile->threads.count; i++)
		if (profile->threads.at[i].tid &&
		    filter_passes_thread(builder->options, &profile->threads.at[i]))
			return NULL;
	return filters_threads(builder->options) ? filter_no_thread(profile, builder->options)
						 : NULL;
}

static struct error *read_logs(struct builder *builder)
{
	struct error *error = choose_processes(builder);
	if (!error)
		error = window_choose(builder->profile, builder->options);
	if (error)
		return error;
	warn_of_copies(builder->profile);
	events_choose(builder);
	set_filters(builder);
	builder->symbolizer = symbolizer_new(&builder->recording.search);
	for (uint32_t i = 0; i < builder->recording.logs.count && !error; i++)
		if (builder->images[i].process != PROFILE_NONE)
			error = ingest_log(builder, i);
	if (!error && !builder->options->sieve)
		error = events_check(builder);
	if (!error)
		error = window_check(builder->profile, builder->options);
	return error ? error : check_filters(builder);
}

static struct error *build(struct builder *builder)
{
	struct profile *profile = builder->profile;
	profile->run_count = builder->recording.run_count;
	profile->lost_logs = recording_count_lost_logs(&builder->recording);
	profile->notices = builder->recording.notices;
	builder->recording.notices = (struct notices){0};
	struct error *error = filter_check(builder->options);
	if (!error)
		error = read_logs(builder);
	if (!error)
		error = account_for_rest(builder);
	if (!error)
		error = name_sites(builder);
	if (!error && builder->finds_locks)
		locks_identify(builder);
	if (!error && (filters_functions(builder->options) || profile->is_heap))
		error = prune(builder);
	if (!error)
		measure_too_deep(profile);
	if (!error)
		prune_frames(builder);
	if (!error && fold_frames(profile, builder->options->fold))
		drop_unused(profile);
	profile->to_ns = MIN(profile->to_ns, profile->duration_ns);
	if (!error)
		note_what_is_missing(profile);
	if (builder->options->totals_only && !builder->finds_locks) {
		vector_free(&profile->samples);
		memset(&profile->samples, 0, sizeof profile->samples);
	}
	return error;
}

static void builder_free(struct builder *builder)
{
	symbolizer_free(builder->symbolizer);
	for (size_t i = 0; builder->images && i < builder->recording.logs.count; i++)
		vector_free(&builder->images[i].clocks);
	recording_close(&builder->recording);
	free(builder->images);
	vector_free(&builder->modules);
	vector_free(&builder->sites);
	stack_tree_free(&builder->site_nodes);
	vector_free(&builder->samples);
	vector_free(&builder->inferred_samples);
	vector_free(&builder->futex_uses);
	vector_free(&builder->latest_ns);
	intmap_free(&builder->branches);
	string_pool_free(&builder->module_keys);
	string_pool_free(&builder->function_keys);
	intmap_free(&builder->site_by_key);
	intmap_free(&builder->function_by_code);
	intmap_free(&builder->event_by_name);
}

struct error *profile_load(const char *const *paths, const struct profile_options *options,
			   struct profile **profile)
{
	for (int tries = 1;; tries++) {
		struct builder builder = {.profile = xcalloc(1, sizeof **profile),
					  .options = options};
		struct error *error = recording_open(paths, options, &builder.recording);
		if (!error)
			error = build(&builder);
		builder_free(&builder);
		*profile = error ? NULL : builder.profile;
		if (!error)
			return NULL;
		/* A running process has defined its events since we looked for them. */
		bool was_early = builder.is_event_assumed && builder.profile->events.count &&
				 !options->sieve;
		profile_free(builder.profile);
		if (!was_early || tries == MOST_TRIES)
			return error;
		error_free(error);
	}
}
