/* Appends records to the log, within its cap. All but writer_lock need the lock. */
#pragma once
#include "capture/writer/log_writer.h"

/* A record under construction. What does not fit is a bug of the caller's. */
struct record {
	uint8_t *end;
	uint8_t body[2 * LOG_MAX_UNITS - 2];
};

void record_start(struct record *record);
void record_number(struct record *record, uint64_t value);
void record_bytes(struct record *record, const void *bytes, size_t size);

/* Waits for a holder, unless that has already kept the log for long. */
bool writer_lock(struct log_writer *writer);

static inline void writer_unlock(struct log_writer *writer)
{
	lock_release(&writer->lock);
}

/* Creates the file unless it exists. Returns 0 or -errno. */
long writer_open(struct log_writer *writer);

static inline bool writer_is_open(const struct log_writer *writer)
{
	return writer->segment.sequence;
}

/* On failure, segment.failure gives the cause. */
bool writer_append(struct log_writer *writer, enum log_kind kind, const struct record *record);

/* Moves on to the next segment, if the last append failed for want of one. */
bool writer_rotate(struct log_writer *writer);

/* Keeps the log, and those of later children, writable through a change of user, root folder or
 * limits. */
void writer_reserve(struct log_writer *writer);

/* Gives back what was reserved, if the file can still be opened. */
void writer_trim(struct log_writer *writer);
