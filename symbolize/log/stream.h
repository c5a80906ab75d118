/* Cuts a log into segments and records, through a small buffer, without reading their bodies. */
#pragma once
#include "log/file.h"

struct raw_record {
	unsigned kind;
	uint64_t offset; /* in the file */
	const uint8_t *body, *end;
};

struct stream_segment {
	uint64_t offset;
	struct log_segment head;
};

struct log_stream {
	const struct log_input *file;
	int fd;
	struct stream_segment *segments; /* in order of sequence */
	unsigned segment_count, next_segment, retries;
	uint64_t limit; /* the offset at which the current segment ends */
	uint64_t buffer_offset;
	uint8_t *buffer, *at, *end;
	char *damage; /* of the first damage met: "cut at byte 4096" */
};

/* On failure there is nothing to close. */
struct error *stream_open(struct log_stream *stream, const struct log_input *file);
void stream_close(struct log_stream *stream);

/* Moves to the next segment; NULL after the last. */
const struct stream_segment *stream_next_segment(struct log_stream *stream);

/* The segment's next record, valid until the next call; false at its end. */
bool stream_next(struct log_stream *stream, struct raw_record *record);

void stream_end_segment(struct log_stream *stream);

/* Notes the damage and ends the segment. */
void stream_damaged(struct log_stream *stream, uint64_t offset, const char *why);
