#include "log/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"

enum { BUFFER_SIZE = 64 << 10, WORD_SIZE = 2, MAX_RETRIES = 64 };

void stream_end_segment(struct log_stream *stream)
{
	stream->at = stream->end = stream->buffer;
	stream->limit = 0;
}

void stream_damaged(struct log_stream *stream, uint64_t offset, const char *why)
{
	if (!stream->damage)
		stream->damage = xformat("damaged at byte %" PRIu64 ": %s", offset, why);
	stream_end_segment(stream);
}

static void note_cut(struct log_stream *stream, uint64_t offset)
{
	if (!stream->damage)
		stream->damage = xformat("cut at byte %" PRIu64, offset);
	stream_end_segment(stream);
}

static int by_sequence(const void *left, const void *right)
{
	const struct stream_segment *a = left, *b = right;
	return (a->head.sequence > b->head.sequence) - (a->head.sequence < b->head.sequence);
}

static void find_segments(struct log_stream *stream)
{
	const struct log_header *header = &stream->file->header;
	VECTOR(struct stream_segment) found = {0};
	for (unsigned i = 0; i < (header->segment_size ? header->segment_count : 1); i++) {
		struct stream_segment segment = {.offset = header->header_size +
							   i * header->segment_size};
		long size = log_read_at(stream->file, stream->fd, segment.offset, &segment.head,
					sizeof segment.head);
		if (size < 0) {
			stream_damaged(stream, segment.offset, strerror(errno));
		} else if (size < (long)sizeof segment.head) {
			if (size || !i) /* later segments need not exist yet */
				note_cut(stream, segment.offset + (uint64_t)size);
			break;
		} else if (segment.head.sequence || !header->segment_size) {
			*vector_add(&found) = segment;
		}
	}
	if (found.count)
		qsort(found.at, found.count, sizeof *found.at, by_sequence);
	stream->segments = found.at;
	stream->segment_count = (unsigned)found.count;
}

struct error *stream_open(struct log_stream *stream, const struct log_input *file)
{
	*stream = (struct log_stream){.file = file};
	struct error *error = log_open_bytes(file, &stream->fd);
	if (error)
		return error;
	stream->buffer = xmalloc(BUFFER_SIZE);
	stream_end_segment(stream);
	find_segments(stream);
	return NULL;
}

void stream_close(struct log_stream *stream)
{
	if (stream->fd >= 0)
		close(stream->fd);
	free(stream->buffer);
	free(stream->segments);
	free(stream->damage);
}

const struct stream_segment *stream_next_segment(struct log_stream *stream)
{
	stream_end_segment(stream);
	if (stream->next_segment == stream->segment_count)
		return NULL;
	const struct stream_segment *segment = &stream->segments[stream->next_segment++];
	uint64_t size = stream->file->header.segment_size;
	stream->limit = size ? segment->offset + size : INT64_MAX;
	stream->buffer_offset = segment->offset + sizeof segment->head;
	return segment;
}

/* A running recorder may have begun to reuse the segment: its node ids then mean other stacks. */
static bool was_reused(const struct log_stream *stream)
{
	const struct stream_segment *segment = &stream->segments[stream->next_segment - 1];
	uint64_t sequence = 0;
	if (!stream->file->header.segment_size)
		return false;
	log_read_at(stream->file, stream->fd, segment->offset, &sequence, sizeof sequence);
	return sequence != segment->head.sequence;
}

static uint64_t position(const struct log_stream *stream)
{
	return stream->buffer_offset + (uint64_t)(stream->at - stream->buffer);
}

static size_t available(const struct log_stream *stream)
{
	return (size_t)(stream->end - stream->at);
}

static unsigned word_at(const struct log_stream *stream, size_t ahead)
{
	if (available(stream) < ahead + WORD_SIZE)
		return 0;
	return stream->at[ahead] | (unsigned)stream->at[ahead + 1] << 8;
}

static size_t size_in(unsigned word)
{
	return WORD_SIZE * (word & LOG_MAX_UNITS);
}

static bool is_pending(unsigned word)
{
	return size_in(word) && word >> LOG_SIZE_BITS == LOG_PENDING;
}

static bool is_live(const struct log_stream *stream)
{
	return !stream->file->data && stream->file->header.state == LOG_RUNNING;
}

/* The kernel copies in no fixed order: a finished record's body may be older than its word. */
static void copy_finished_again(struct log_stream *stream)
{
	size_t finished = 0;
	for (size_t ahead = 0, size; (size = size_in(word_at(stream, ahead))); ahead += size)
		if (!is_pending(word_at(stream, ahead)))
			finished = MIN(ahead + size, available(stream));
	log_read_at(stream->file, stream->fd, stream->buffer_offset, stream->buffer, finished);
}

/* Reads afresh from the current position. */
static void refill(struct log_stream *stream)
{
	uint64_t offset = position(stream);
	if (offset >= stream->limit)
		return;
	long size = log_read_at(stream->file, stream->fd, offset, stream->buffer,
				MIN(BUFFER_SIZE, stream->limit - offset));
	stream->buffer_offset = offset;
	stream->at = stream->buffer;
	stream->end = stream->buffer + MAX(size, 0);
	if (is_live(stream))
		copy_finished_again(stream);
	if (size < 0)
		stream_damaged(stream, offset, strerror(errno));
	else if (was_reused(stream))
		stream_end_segment(stream);
}

static bool has_record(const struct log_stream *stream)
{
	size_t size = size_in(word_at(stream, 0));
	return size && size <= available(stream);
}

static bool only_zeros_follow(const struct log_stream *stream)
{
	return !available(stream) ||
	       (!*stream->at && !memcmp(stream->at, stream->at + 1, available(stream) - 1));
}

/* Says why no record follows, unless the segment simply ends here. */
static void explain_end(struct log_stream *stream)
{
	unsigned word = word_at(stream, 0);
	uint64_t offset = position(stream);
	if (only_zeros_follow(stream) || is_pending(word))
		stream_end_segment(stream);
	else if (available(stream) >= WORD_SIZE && !size_in(word))
		stream_damaged(stream, offset,
			       word ? "a record has no size" : "zeros hide records");
	else if (offset + size_in(word) > stream->limit)
		stream_damaged(stream, offset, "a record runs past its segment");
	else
		note_cut(stream, offset + available(stream));
}

static bool fetch_record(struct log_stream *stream)
{
	/* Following a live log past its first end could go on for ever. */
	if (available(stream) >= BUFFER_SIZE / 2 && only_zeros_follow(stream)) {
		stream_end_segment(stream);
		return false;
	}
	refill(stream);
	/* The recorder may have written here just after these bytes were copied. */
	if (!has_record(stream) && !only_zeros_follow(stream))
		refill(stream);
	if (has_record(stream))
		return true;
	explain_end(stream);
	return false;
}

bool stream_next(struct log_stream *stream, struct raw_record *record)
{
	/* It has most likely been finished since, and what follows may refer to it. */
	if (is_pending(word_at(stream, 0)) && is_live(stream) && stream->retries++ < MAX_RETRIES)
		refill(stream);
	if (!has_record(stream) && !fetch_record(stream))
		return false;
	unsigned word = word_at(stream, 0);
	*record = (struct raw_record){word >> LOG_SIZE_BITS, position(stream),
				      stream->at + WORD_SIZE, stream->at + size_in(word)};
	stream->at += size_in(word);
	return true;
}
