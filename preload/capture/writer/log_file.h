/*
 * The file behind the log: made, mapped, grown and trimmed without keeping a descriptor. All of it
 * needs the log's lock.
 */
#pragma once
#include "capture/writer/log_writer.h"

enum { MAPPED_AHEAD = 8 << 20 };

/* Waits while a store would hold up other threads. This one needs no lock. */
void log_file_await_disk(const struct log_writer *writer);

/* The file has holes, and others can cut it short: never store to a page unless this allows it. */
bool log_file_touch(const struct log_writer *writer, uint64_t offset);

/* Makes a file of one page that starts with the header. Returns 0 or -errno. */
long log_file_create(struct log_writer *writer);

/* Makes the first end bytes addressable, with some to spare but no more than most.
 * Returns 0 or -errno. */
long log_file_reach(struct log_writer *writer, uint64_t end, uint64_t most);

/* Grows the file to size, as a hole, for a process that may soon be unable to open it. */
void log_file_reserve(struct log_writer *writer, uint64_t size);

/* Maps some of that hole too, for a process that may soon be unable to. */
void log_file_map_ahead(struct log_writer *writer);

void log_file_trim(struct log_writer *writer, uint64_t size);

/* Whether the file can be found in the recording's folder. */
bool log_file_is_in_reach(struct log_writer *writer);

bool log_file_remove(struct log_writer *writer);

/* Lets user go on growing the file and, if it is a pool or in a capped folder, remove it. */
void log_file_give_to(struct log_writer *writer, uid_t user);

/* Fills a range with zeros. */
bool log_file_clear(struct log_writer *writer, uint64_t start, uint64_t end);

/* Lets go of the memory behind a range that has been written; the data stays in the file. */
void log_file_release(struct log_writer *writer, uint64_t start, uint64_t end);

void log_file_unmap(struct log_writer *writer);
