/* Appends records to the log, within its cap. All but log_lock and log_reset need the lock. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "abi/log_format.h"

/* A record under construction. What does not fit is a bug of the caller's. */
struct record {
	uint8_t *end;
	uint8_t body[2 * LOG_MAX_UNITS - 2];
};

void record_start(struct record *record);
void record_number(struct record *record, uint64_t value);
void record_bytes(struct record *record, const void *bytes, size_t size);

bool log_lock(void);
void log_unlock(void);

/* Starts over for a new process, which has no file yet. */
void log_reset(uint16_t flags);

/* Creates the file unless it exists. Returns 0 or -errno. */
long log_open(void);

bool log_is_open(void);

/* Changes when all definitions have to be repeated: in a new segment or a new process. Never 0. */
uint32_t log_epoch(void);

/* On failure, log_failure gives the cause. */
bool log_append(enum log_kind kind, const struct record *record);

enum log_loss log_failure(void);

/* Notes that the segment can take no more, although it has bytes left. */
void log_set_full(void);

/* Moves on to the next segment, if the last append failed for want of one. */
bool log_rotate(void);

/* The header to change, and then to publish. Before the file exists, changes wait in memory. */
extern struct log_header log_header;
void log_publish_header(void);

/* Keeps the log writable through a change of user, root folder, limits or seccomp filter. */
void log_reserve(void);

/* Gives back what was reserved or mapped ahead, if the file can still be opened. */
void log_trim(void);
