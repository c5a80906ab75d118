#include "psym/push/unsent.h"

#include <string.h>
#include <sys/param.h>

#include "abi/excess.h"
#include "base/clock.h"
#include "profile/sieve.h"

#define YOUNG_NS (300 * SECOND_NS)

enum { MOST_SAMPLES = 1 << 20 };

struct loading {
	struct sieve sieve;
	struct unsent *unsent;
	struct event_state *event;
	struct intmap mark_by_log;
	VECTOR(uint32_t) marks; /* by process, as indexes: the vector of marks may move meanwhile */
	struct intmap met_logs;
	bool is_last;
	/* The log being read: */
	const struct log_input *file;
	uint64_t from, segment_position, segment_offset, record_end;
	bool has_segment, was_stopped;
};

static uint64_t hash_of(const struct log_header *header)
{
	uint64_t words[sizeof *header / sizeof(uint64_t)], hash = 1;
	memcpy(words, header, sizeof words);
	for (size_t i = 0; i < COUNT_OF(words); i++)
		hash = hash_mix(hash, words[i]);
	return hash | 1;
}

static uint64_t position_of(const struct log_header *header, const struct log_segment *segment)
{
	return excess(segment->sequence, 1) * header->segment_size;
}

/* A header is updated only now and then, and a killed process looks like a running one for ever. */
static bool has_grown(const struct log_input *file, uint64_t position)
{
	struct log_stream stream;
	struct error *error = stream_open(&stream, file);
	if (error) {
		error_free(error); /* the loader meets it again, and reports it */
		return true;
	}
	uint16_t word = 0;
	if (stream.segment_count) {
		const struct stream_segment *last = &stream.segments[stream.segment_count - 1];
		uint64_t start = position_of(&file->header, &last->head);
		if (position <= start)
			word = 1;
		else if (position - start != file->header.segment_size)
			log_read_at(file, stream.fd, last->offset + position - start, &word,
				    sizeof word);
	}
	stream_close(&stream);
	return word;
}

static bool begin_log(struct sieve *sieve, const struct log_input *file)
{
	struct loading *loading = (struct loading *)sieve;
	uint64_t key = image_key(&file->header);
	uint32_t *index = intmap_slot(&loading->mark_by_log, key);
	if (*index == INTMAP_NONE) {
		*index = (uint32_t)loading->event->marks.count;
		*vector_add(&loading->event->marks) = (struct bookmark){.log = key};
	}
	const struct bookmark *mark = &loading->event->marks.at[*index];
	size_t sample_count = loading->unsent->positions.count;
	*vector_add(&loading->marks) = *index;
	*vector_add(&loading->unsent->logs) =
		(struct unsent_log){.first_sample = sample_count, .end_sample = sample_count};
	loading->file = file;
	loading->from = loading->record_end = mark->position;
	loading->has_segment = loading->was_stopped = false;

	uint32_t *met = intmap_slot(&loading->met_logs, key);
	bool is_copy = *met != INTMAP_NONE;
	*met = 0;
	if (is_copy || loading->unsent->is_partial)
		return false;
	return mark->header_hash != hash_of(&file->header) ||
	       (file->header.state == LOG_RUNNING && has_grown(file, mark->position));
}

static struct unsent_log *current_log(const struct loading *loading)
{
	return &loading->unsent->logs.at[loading->unsent->logs.count - 1];
}

/* The samples that the loader has added since the last call came from the last record. */
static void place_samples(struct loading *loading, size_t sample_count)
{
	while (loading->unsent->positions.count < sample_count)
		*vector_add(&loading->unsent->positions) = loading->record_end;
}

static enum sieve_verdict begin_segment(struct loading *loading, const struct log_record *record)
{
	const struct log_header *header = &loading->file->header;
	uint64_t start = position_of(header, &record->segment);
	loading->segment_position = start;
	loading->segment_offset = record->offset;
	loading->record_end = MAX(loading->record_end, start + record->size);
	if (!loading->has_segment)
		current_log(loading)->has_rotated_past = start > loading->from;
	loading->has_segment = true;
	bool is_sent = header->segment_size && start + header->segment_size < loading->from;
	return is_sent ? SIEVE_SKIP_SEGMENT : SIEVE_READ;
}

static enum sieve_verdict judge(struct sieve *sieve, const struct log_record *record,
				size_t sample_count)
{
	struct loading *loading = (struct loading *)sieve;
	place_samples(loading, sample_count);
	if (record->kind == LOG_SEGMENT_START)
		return begin_segment(loading, record);
	uint64_t position = loading->segment_position + record->offset - loading->segment_offset;
	if (position < loading->from)
		return record->kind == LOG_SAMPLE || record->kind == LOG_UNPLACED ||
				       record->kind == LOG_LABEL_TIME
			       ? SIEVE_SKIP
			       : SIEVE_READ;
	if (sample_count >= MOST_SAMPLES) {
		loading->was_stopped = loading->unsent->is_partial = true;
		return SIEVE_STOP;
	}
	/* A pending record is read again next time, when it has been finished. */
	if (record->kind != LOG_PENDING)
		loading->record_end = position + record->size;
	return SIEVE_READ;
}

/*
 * A running thread's samples lag its clock by up to 0.1 s. Sent as [unattributed], that time would
 * arrive twice, which adds up in workers that are recycled. A killed process never says that it
 * ended.
 */
static bool must_settle(const struct loading *loading)
{
	const struct log_header *header = &loading->file->header;
	return !loading->is_last && header->state == LOG_RUNNING &&
	       clock_ns(CLOCK_REALTIME) < header->start_realtime_ns + YOUNG_NS;
}

static void end_log(struct sieve *sieve, size_t sample_count)
{
	struct loading *loading = (struct loading *)sieve;
	place_samples(loading, sample_count);
	struct unsent_log *log = current_log(loading);
	log->end_sample = sample_count;
	log->end_position = loading->record_end;
	log->header_hash =
		loading->was_stopped || must_settle(loading) ? 0 : hash_of(&loading->file->header);
}

static bool has_notice(const struct profile *profile, const char *code)
{
	for (size_t i = 0; i < profile->notices.count; i++)
		if (!strcmp(profile->notices.at[i].code, code))
			return true;
	return false;
}

/* A log that cannot be read just now is not gone: without its mark it would be sent again. */
static void link_marks(struct loading *loading)
{
	struct event_state *event = loading->event;
	bool keeps_all = has_notice(loading->unsent->profile, "unreadable");
	AUTO_FREE size_t *moved_to = xcalloc(event->marks.count, sizeof *moved_to);
	size_t kept = 0;
	for (size_t i = 0; i < event->marks.count; i++)
		if (keeps_all ||
		    intmap_get(&loading->met_logs, event->marks.at[i].log) != INTMAP_NONE)
			event->marks.at[moved_to[i] = kept++] = event->marks.at[i];
	event->marks.count = kept;
	for (size_t i = 0; i < loading->marks.count; i++)
		loading->unsent->logs.at[i].mark = &event->marks.at[moved_to[loading->marks.at[i]]];
}

static void discount(struct profile_sample *sample, uint64_t *sent)
{
	uint64_t part = MIN(*sent, sample->weight);
	sample->weight -= part;
	*sent -= part;
}

/* The loader took for [unattributed] all that it did not read, including what was sent before. */
static void discount_sent(struct unsent *unsent)
{
	struct profile *profile = unsent->profile;
	AUTO_FREE uint64_t *sent = xcalloc(unsent->logs.count, sizeof *sent);
	for (size_t i = 0; i < unsent->logs.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		struct unsent_log *log = &unsent->logs.at[i];
		uint64_t clock_ns =
			excess(process->header.cpu_end_ns, process->header.cpu_paused_ns);
		uint64_t before_log =
			profile_is_cpu_time(profile) ? excess(clock_ns, process->cpu_ns) : 0;
		if (log->end_position)
			log->mark->weight = MAX(log->mark->weight, before_log);
		sent[i] = log->header_hash ? log->mark->weight - before_log : UINT64_MAX;
	}
	for (size_t i = unsent->positions.count; i < profile->samples.count; i++) {
		struct profile_sample *sample = &profile->samples.at[i];
		discount(sample, &sent[profile->threads.at[sample->thread].process]);
	}
	/* At its end, a thread writes a record for time that has been sent without one. */
	for (size_t i = 0; i < unsent->logs.count; i++) {
		const struct unsent_log *log = &unsent->logs.at[i];
		if (!log->header_hash || profile->processes.at[i].header.state == LOG_RUNNING)
			continue;
		for (size_t k = log->end_sample; sent[i] && k-- > log->first_sample;)
			if (node_is_unattributed(profile, profile->samples.at[k].node))
				discount(&profile->samples.at[k], &sent[i]);
	}
}

struct error *unsent_load(struct unsent *unsent, const struct push_options *options,
			  struct event_state *event, bool is_last)
{
	*unsent = (struct unsent){0};
	struct loading loading = {.sieve = {begin_log, judge, end_log},
				  .unsent = unsent,
				  .event = event,
				  .is_last = is_last};
	for (uint32_t i = 0; i < event->marks.count; i++)
		*intmap_slot(&loading.mark_by_log, event->marks.at[i].log) = i;
	struct profile_options load = options->load;
	load.event = event->name;
	load.sieve = &loading.sieve;
	struct error *error =
		profile_load((const char *[]){options->recording, NULL}, &load, &unsent->profile);
	if (!error) {
		link_marks(&loading);
		discount_sent(unsent);
	}
	intmap_free(&loading.mark_by_log);
	intmap_free(&loading.met_logs);
	vector_free(&loading.marks);
	return error;
}

void unsent_free(struct unsent *unsent)
{
	profile_free(unsent->profile);
	vector_free(&unsent->logs);
	vector_free(&unsent->positions);
}
