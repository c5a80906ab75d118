#include "profile/load/ingest.h"

#include <string.h>
#include <sys/param.h>

#include "abi/counters.h"
#include "profile/load/blocks.h"
#include "profile/load/command_line.h"
#include "profile/load/events.h"
#include "profile/load/locks.h"
#include "profile/load/stacks.h"
#include "profile/load/thread_slots.h"
#include "profile/load/tree.h"
#include "profile/load/unattributed.h"
#include "profile/sieve.h"
#include "profile/ticks/lookahead.h"

enum { RECORDS_PER_CHECK = 1 << 12, TALLIES_PER_BATCH = 32 };

/* After a log's end, other threads write on until the kernel stops them. */
enum { LATEST_RECORD_NS = 1000000000 };

struct ingest {
	struct builder *builder;
	struct profile *profile;
	struct image *image;
	struct profile_process *process;
	struct stacks stacks;
	struct lookahead *lookahead;
	const struct tick *tick; /* for the current record, if it is one of the chosen event */
	bool is_wall;
	bool precedes_window; /* the log ended before it, and is read only for who it is */
	bool follows_skipped; /* a segment that ended before the window */
	bool has_cpu_time;    /* that is the chosen event, and this log has it */
	struct logged_event events[LOG_MAX_EVENTS];
	struct thread_slots threads;
	struct blocks blocks;
	size_t untallied_count;
	struct {
		struct profile_sample sample;
		enum log_activity activity;
	} untallied[TALLIES_PER_BATCH];
};

/* In batches, so that the tallies' cache misses overlap. */
static void tally_batch(struct ingest *ingest)
{
	for (size_t i = 0; i < ingest->untallied_count; i++)
		builder_tally(ingest->builder, &ingest->untallied[i].sample,
			      ingest->untallied[i].activity);
	ingest->untallied_count = 0;
}

/* A sample of wall time covers the time before it, and may lie only partly in the window. */
static bool clip_to_window(const struct profile *profile, struct profile_sample *sample,
			   bool is_wall)
{
	if (!is_wall)
		return is_in_window(profile, sample->time_ns);
	uint64_t from_ns = profile->from_ns, to_ns = profile->to_ns;
	if (from_ns && sample->time_ns <= from_ns)
		return false;
	if (from_ns)
		sample->weight = MIN(sample->weight, sample->time_ns - from_ns);
	if (sample->time_ns <= to_ns)
		return true;
	if (sample->time_ns - to_ns >= sample->weight)
		return false;
	sample->weight -= sample->time_ns - to_ns;
	sample->time_ns = to_ns;
	return true;
}

static void keep_sample(struct ingest *ingest, struct profile_sample sample,
			const struct log_sample *record)
{
	struct profile *profile = ingest->profile;
	if (ingest->untallied_count == TALLIES_PER_BATCH)
		tally_batch(ingest);
	ingest->untallied[ingest->untallied_count].sample = sample;
	ingest->untallied[ingest->untallied_count++].activity = record->activity;
	size_t first_shown = record->value_count - profile->value_names.count;
	for (size_t i = first_shown; i < record->value_count; i++)
		*vector_add(&profile->values) = record->values[i];
	profile->inferred_weight += record->is_inferred ? sample.weight : 0;
	if (!ingest->builder->keeps_samples)
		return;
	if (record->is_inferred)
		*vector_add(&ingest->builder->inferred_samples) =
			(uint32_t)ingest->builder->samples.count;
	if (ingest->builder->finds_locks)
		locks_note_sample(&ingest->stacks, record);
	*vector_add(&ingest->builder->samples) = sample;
	if (profile->is_heap)
		blocks_add(&ingest->blocks, record->value_count ? record->values : NULL);
}

/* A record's time in the profile. In a live log it may lie past the header's end. */
static uint64_t note_time(struct ingest *ingest, uint64_t time_us)
{
	uint64_t time_ns = ingest->process->start_ns + 1000 * time_us;
	ingest->process->end_ns = MAX(ingest->process->end_ns, time_ns);
	blocks_note_time(&ingest->blocks, time_ns);
	return time_ns;
}

/* Counts it as covered, and returns whether it passes the filters. */
static bool select_sample(struct ingest *ingest, struct profile_sample *sample)
{
	ingest->image->covered += sample->weight;
	sample->time_ns = builder_order_time(ingest->builder, sample->thread, sample->time_ns);
	coverage_add_sample(ingest->builder, sample->thread, sample->time_ns, sample->weight);
	if (sample->thread == PROFILE_NONE)
		return false;
	if (ingest->profile->is_heap) /* what came before the window may be live in it */
		return sample->time_ns < ingest->profile->to_ns;
	return clip_to_window(ingest->profile, sample, ingest->is_wall);
}

/* Returns how many parts of the sample pass the filters: one without its label, and one with it. */
static size_t select_parts(struct ingest *ingest, uint32_t thread_slot,
			   struct profile_sample sample, struct profile_sample parts[2])
{
	struct thread_share rest = {0},
			    own = {thread_slots_find(&ingest->threads, thread_slot), sample.weight};
	if (ingest->is_wall || ingest->has_cpu_time)
		own = thread_slots_charge(&ingest->threads, thread_slot, sample.weight, &rest);
	uint64_t earlier_ns =
		sample.time_ns - (ingest->is_wall ? MIN(own.weight, sample.time_ns) : 0);
	parts[0] = (struct profile_sample){earlier_ns, rest.weight, .thread = rest.thread};
	size_t count = rest.weight && select_sample(ingest, &parts[0]);
	parts[count] = (struct profile_sample){sample.time_ns, own.weight, .thread = own.thread};
	return count + ((own.weight || !rest.weight) && select_sample(ingest, &parts[count]));
}

static void add_unattributed_of_slot(struct ingest *ingest, uint32_t thread_slot,
				     struct unattributed part)
{
	struct thread_share shares[2];
	shares[0] = thread_slots_charge(&ingest->threads, thread_slot, part.weight, &shares[1]);
	for (size_t i = 0; i < COUNT_OF(shares); i++)
		if ((part.weight = shares[i].weight))
			add_unattributed_of_thread(ingest->builder, shares[i].thread, part);
}

static void read_sample(struct ingest *ingest, const struct log_sample *record)
{
	struct profile_sample sample = {
		.time_ns = note_time(ingest, record->time_us),
		.weight = record->weight,
	};
	struct logged_event *event = &ingest->events[record->event];
	struct profile_sample clipped = sample;
	if (clip_to_window(ingest->profile, &clipped, event->is_wall)) {
		event->sample_count++;
		event->weight += clipped.weight;
	}
	event->has_unread_samples |= !event->is_chosen;
	if (!event->is_chosen)
		return;
	ingest->image->sample_count++;
	if (record->activity == LOG_IN_SYSTEM)
		ingest->image->system += record->weight;
	if (ingest->profile->is_heap && record->value_count) /* its token is used again */
		blocks_end(&ingest->blocks, record->values[0], &sample.time_ns);
	struct profile_sample parts[2];
	size_t count = select_parts(ingest, record->thread_slot, sample, parts);
	struct log_sample shown = *record;
	thread_slots_check_stack(&ingest->threads, &shown);
	for (size_t i = 0; i < count; i++) {
		parts[i].node = stacks_node(&ingest->stacks, &shown);
		keep_sample(ingest, parts[i], record);
	}
}

static void add_rest_of_tick(struct ingest *ingest, uint32_t thread_slot, uint64_t time_ns,
			     enum cause cause, uint64_t ns)
{
	ingest->image->covered += ns;
	ingest->image->unplaced_ns += ns;
	add_unattributed_of_slot(ingest, thread_slot,
				 (struct unattributed){cause, ns, time_ns, time_ns});
}

static void read_tick(struct ingest *ingest, struct log_sample record, const struct tick *tick)
{
	struct profile *profile = ingest->profile;
	bool is_hidden = tick->verdict == TICK_IN_LOCKSTEP && !ingest->builder->options->all_ticks;
	uint64_t time_ns = note_time(ingest, record.time_us);
	uint32_t thread = thread_slots_find(&ingest->threads, record.thread_slot);
	if (thread != PROFILE_NONE && is_in_window(profile, time_ns)) {
		profile->lockstep_weight += tick->verdict == TICK_IN_LOCKSTEP ? tick->weight_ns : 0;
		if (tick->verdict == TICK_CROWDED && !record.tick.is_system_only)
			profile->crowded_weight += tick->weight_ns;
	}
	record.weight = tick->weight_ns;
	if (!is_hidden && record.weight)
		read_sample(ingest, &record);
	enum cause cause = record.tick.is_system_only ? CAUSE_LOCKSTEP_SYSTEM : CAUSE_LOCKSTEP;
	add_rest_of_tick(ingest, record.thread_slot, time_ns, cause,
			 tick->unplaced_ns + (is_hidden ? tick->weight_ns : 0));
	add_rest_of_tick(ingest, record.thread_slot, time_ns, CAUSE_SWITCHES, tick->switch_ns);
}

static void read_hold(struct ingest *ingest, const struct log_sample *record)
{
	uint32_t thread = thread_slots_find(&ingest->threads, record->thread_slot);
	if (ingest->builder->options->locks == LOCKS_HELD)
		read_sample(ingest, record);
	else if (thread != PROFILE_NONE)
		ingest->profile->threads.at[thread].mutex_held_ns += record->weight;
}

static void read_free(struct ingest *ingest, const struct log_tally *record)
{
	if (!ingest->events[record->event].is_chosen)
		return;
	uint64_t time_ns = record->has_time ? note_time(ingest, record->time_us) : 0;
	blocks_end(&ingest->blocks, record->value, record->has_time ? &time_ns : NULL);
}

/* It counts as a sample: unlike other time without a stack, it is known what kind of time it is. */
static void read_system_time(struct ingest *ingest, const struct log_unplaced_time *record)
{
	struct profile_sample sample = {.time_ns = note_time(ingest, record->time_us),
					.weight = record->cpu_ns};
	ingest->image->system += sample.weight;
	struct profile_sample parts[2];
	size_t count = select_parts(ingest, record->thread_slot, sample, parts);
	for (size_t i = 0; i < count; i++) {
		parts[i].node = stacks_stackless_node(&ingest->stacks);
		keep_sample(ingest, parts[i], &(struct log_sample){.activity = LOG_IN_SYSTEM});
	}
}

static void read_unplaced(struct ingest *ingest, const struct log_unplaced_time *record)
{
	if (record->cause == LOG_UNPLACED_SYSTEM && record->thread_slot != LOG_NO_THREAD &&
	    !ingest->profile->value_names.count) {
		read_system_time(ingest, record);
		return;
	}
	uint64_t time_ns = note_time(ingest, record->time_us);
	struct unattributed part = {cause_of_record(record->cause),
				    lookahead_unplaced_ns(ingest->lookahead, record), time_ns,
				    time_ns};
	ingest->image->covered += part.weight;
	ingest->image->unplaced_ns += part.weight;
	if (record->thread_slot == LOG_NO_THREAD)
		add_unattributed_of_process(ingest->builder, ingest->image, part);
	else
		add_unattributed_of_slot(ingest, record->thread_slot, part);
}

static void read_clock(struct ingest *ingest, const struct log_clock *record)
{
	*vector_add(&ingest->image->clocks) = (struct clock_reading){
		note_time(ingest, record->time_us), record->cpu_ns, ingest->image->covered};
}

static void read_resident(struct profile_process *process, const struct log_resident *record)
{
	uint64_t growth = record->peak_bytes - MIN(record->peak_bytes, record->start_bytes);
	process->resident_growth = MAX(process->resident_growth, growth);
	process->python_uses_malloc = record->python_uses_malloc;
}

static void read_event(struct ingest *ingest, const struct log_event *record)
{
	struct logged_event *event = &ingest->events[record->id];
	tally_batch(ingest);
	events_define(ingest->builder, event, record);
	ingest->has_cpu_time |= event->is_chosen && profile_is_cpu_time(ingest->profile);
}

static uint64_t time_in_profile(const struct profile_process *process, uint64_t monotonic_ns)
{
	uint64_t start_ns = process->header.start_ns;
	return process->start_ns + MIN(MAX(monotonic_ns, start_ns) - start_ns, INT64_MAX);
}

/* Allocations that came before the window may be live in it. */
static bool is_before_window(const struct profile *profile, uint64_t time_ns)
{
	return time_ns < profile->from_ns && !profile->is_heap;
}

static void start_segment(struct ingest *ingest, const struct log_segment *segment, bool is_first)
{
	const struct log_header *header = &ingest->process->header;
	stacks_start_segment(&ingest->stacks);
	if (ingest->follows_skipped && !ingest->precedes_window) {
		ingest->image->read_from_ns = time_in_profile(ingest->process, segment->start_ns);
		ingest->image->read_from_cpu_ns = segment->cpu_ns;
	}
	if (!is_first || !header->segment_size || segment->sequence <= 1)
		return;
	ingest->image->rotated_cpu_ns = segment->cpu_ns;
	ingest->process->rotated_ns =
		MAX(segment->start_ns, header->start_ns + 1) - header->start_ns;
}

static void read_record(struct ingest *ingest, const struct log_record *record, bool is_first)
{
	switch (record->kind) {
	case LOG_SEGMENT_START:
		start_segment(ingest, &record->segment, is_first);
		break;
	case LOG_PROCESS:
		command_line_read(ingest->builder, ingest->process, &record->process);
		break;
	case LOG_TITLE:
		command_line_retitle(ingest->builder, ingest->process, record->title.text);
		break;
	case LOG_EVENT:
		read_event(ingest, &record->event);
		break;
	case LOG_MODULE:
		stacks_add_module(&ingest->stacks, &record->module);
		break;
	case LOG_FUNCTION:
		stacks_add_function(&ingest->stacks, &record->function);
		break;
	case LOG_RUNTIME:
		ingest->process->runtimes[record->runtime.language] = (struct profile_runtime){
			intern(&ingest->profile->strings, record->runtime.name),
			record->runtime.status};
		break;
	case LOG_THREAD:
		thread_slots_define(&ingest->threads, &record->thread);
		break;
	case LOG_LABEL_TIME:
		thread_slots_add_label_time(&ingest->threads, &record->label_time);
		break;
	case LOG_SAMPLE:
		if (ingest->builder->options->locks == LOCKS_HELD)
			break;
		if (ingest->tick)
			read_tick(ingest, record->sample, ingest->tick);
		else
			read_sample(ingest, &record->sample);
		break;
	case LOG_HOLD:
		if (ingest->builder->finds_locks)
			read_hold(ingest, &record->sample);
		break;
	case LOG_UNPLACED:
		if (ingest->has_cpu_time)
			read_unplaced(ingest, &record->unplaced);
		break;
	case LOG_CLOCK:
		if (ingest->has_cpu_time)
			read_clock(ingest, &record->clock);
		break;
	case LOG_FREE:
		read_free(ingest, &record->tally);
		break;
	case LOG_RESIDENT:
		read_resident(ingest->process, &record->resident);
		break;
	case LOG_TOTAL:
		ingest->events[record->tally.event].exact_total = record->tally.value;
		break;
	default:
		break;
	}
}

static uint64_t weight_of(const struct log_record *record)
{
	if (record->kind == LOG_SAMPLE || record->kind == LOG_HOLD)
		return record->sample.weight;
	return record->kind == LOG_UNPLACED ? record->unplaced.cpu_ns : 0;
}

static bool describes_process(const struct log_record *record)
{
	return record->kind == LOG_SEGMENT_START || record->kind == LOG_PROCESS ||
	       record->kind == LOG_EVENT || record->kind == LOG_RUNTIME ||
	       record->kind == LOG_THREAD || record->kind == LOG_TITLE;
}

/* A segment can be read alone, so a window costs what it holds and at most one segment more. */
static void skip_early_segment(struct ingest *ingest, struct log_reader *reader)
{
	uint64_t end_ns = log_segment_end_ns(reader);
	ingest->follows_skipped =
		end_ns != UINT64_MAX &&
		is_before_window(ingest->profile, time_in_profile(ingest->process, end_ns));
	if (ingest->follows_skipped)
		log_skip_segment(reader);
}

/* Fails for a tick that a live log has got since its segment was judged. */
static bool find_tick(struct ingest *ingest, const struct log_record *record)
{
	bool is_tick = ingest->lookahead && record->kind == LOG_SAMPLE &&
		       record->sample.tick.tick_us &&
		       ingest->events[record->sample.event].is_chosen;
	ingest->tick = is_tick ? lookahead_find(ingest->lookahead, record->offset) : NULL;
	return !is_tick || ingest->tick;
}

static struct error *read_records(struct ingest *ingest, struct log_reader *reader)
{
	struct builder *builder = ingest->builder;
	struct sieve *sieve = builder->options->sieve;
	struct log_record record;
	struct error *error = NULL;
	for (uint64_t count = 0; !error && log_next(reader, &record); count++) {
		if (!find_tick(ingest, &record))
			break;
		enum sieve_verdict verdict =
			sieve ? sieve->judge(sieve, &record, builder->samples.count) : SIEVE_READ;
		if (verdict == SIEVE_STOP ||
		    (ingest->precedes_window && !describes_process(&record)))
			break;
		if (verdict == SIEVE_SKIP)
			continue;
		if (verdict == SIEVE_SKIP_SEGMENT)
			log_skip_segment(reader);
		if (!builder_admit_weight(builder, weight_of(&record)))
			return weight_error(ingest->process->log_path);
		read_record(ingest, &record, !count);
		if (record.kind == LOG_SEGMENT_START)
			skip_early_segment(ingest, reader);
		if (record.kind == LOG_SEGMENT_START && ingest->lookahead &&
		    verdict != SIEVE_SKIP_SEGMENT && !ingest->follows_skipped)
			lookahead_read_segment(ingest->lookahead, &record.segment);
		if (count % RECORDS_PER_CHECK)
			continue;
		error = tree_check_size(builder->site_nodes.count);
		if (builder->options->progress)
			builder->options->progress("reading logs", ingest->stacks.log,
						   builder->recording.logs.count > 1
							   ? builder->recording.logs.count
							   : 0);
	}
	return error;
}

/* Totals of page faults are the process's: they run on through exec and through pauses. */
static void cut_total_to_image(struct ingest *ingest, struct logged_event *event)
{
	struct counter counter;
	if (!event->name || !counter_find(event->name, strlen(event->name), &counter) ||
	    counter.kind != COUNTER_FAULTS)
		return;
	const struct builder *builder = ingest->builder;
	uint32_t previous = builder->recording.logs.at[ingest->stacks.log].previous;
	uint64_t total = ingest->image->faults[counter.config] = event->exact_total;
	const struct image *earlier = previous == PROFILE_NONE ? NULL : &builder->images[previous];
	uint64_t before = earlier ? earlier->faults[counter.config] : 0;
	bool is_known = !earlier || before ||
			(counter.config == FAULTS_MAJOR && earlier->process != PROFILE_NONE);
	bool is_whole = !(ingest->process->header.flags & LOG_FLAG_WINDOWED);
	event->exact_total = is_known && is_whole ? total - MIN(total, before) : 0;
}

static void finish(struct ingest *ingest, const char *damage)
{
	struct profile *profile = ingest->profile;
	bool tried_event = false;
	for (size_t i = 0; i < LOG_MAX_EVENTS; i++) {
		struct logged_event *event = &ingest->events[i];
		tried_event |= event->name == ingest->builder->logged_event;
		cut_total_to_image(ingest, event);
		if (event->name)
			events_sum(ingest->builder, event);
		ingest->image->has_event |= event->is_chosen;
		ingest->image->has_any_event |= event->name != NULL;
		if (event->is_chosen)
			ingest->image->exact_total += event->exact_total;
	}
	ingest->process->lacks_event = ingest->image->has_any_event && !tried_event;
	profile->duration_ns = MAX(profile->duration_ns, ingest->process->end_ns);
	ingest->process->damage = intern(&profile->strings, damage);
	if (damage)
		notices_warn(&profile->notices, "damaged",
			     error_with_remedy("what came before is shown; if this is a copy, copy "
					       "the recording again",
					       "%s is %s", ingest->process->log_path, damage));
	stacks_free(&ingest->stacks);
	thread_slots_free(&ingest->threads);
	blocks_finish(&ingest->blocks, ingest->process);
}

struct error *ingest_log(struct builder *builder, uint32_t log)
{
	struct profile *profile = builder->profile;
	struct sieve *sieve = builder->options->sieve;
	if (sieve && !sieve->begin_log(sieve, &builder->recording.logs.at[log].file))
		return NULL;
	struct log_reader *reader;
	struct error *error = log_reader_open(&builder->recording.logs.at[log].file, &reader);
	if (error) {
		notices_warn(&profile->notices, "unreadable", error);
		return NULL;
	}
	struct ingest ingest = {
		.builder = builder,
		.profile = profile,
		.image = &builder->images[log],
		.process = &profile->processes.at[builder->images[log].process],
		.stacks = {.builder = builder, .log = log, .reader = reader},
		.blocks = {.builder = builder, .first = profile->blocks.count},
		.is_wall = !strcmp(profile->event, EVENT_WALL),
		.threads = {.builder = builder, .process = builder->images[log].process},
	};
	ingest.precedes_window =
		ingest.process->header.state != LOG_RUNNING &&
		is_before_window(profile, ingest.process->end_ns + LATEST_RECORD_NS);
	if (ingest.precedes_window) {
		ingest.image->read_from_ns = ingest.process->end_ns + 1;
		ingest.image->read_from_cpu_ns = ingest.process->header.cpu_end_ns;
	} else if (!profile->is_heap) {
		/* A thread's wall time is its own. */
		ingest.lookahead = lookahead_open(&builder->recording.logs.at[log].file,
						  builder->logged_event, !ingest.is_wall);
	}
	error = read_records(&ingest, reader);
	profile->skips_start |= ingest.image->read_from_ns != 0;
	if (sieve)
		sieve->end_log(sieve, builder->samples.count);
	tally_batch(&ingest);
	finish(&ingest, log_damage(reader));
	lookahead_close(ingest.lookahead);
	log_reader_close(reader);
	return error;
}
