/*
 * The file behind the log: made, mapped, grown and trimmed without keeping a descriptor. All of it
 * needs the log's lock.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "abi/log_format.h"

struct log_file {
	uint8_t *bytes; /* NULL until the file exists; moves when the file grows */
	uint64_t mapped, size;
	char name[64]; /* without the suffix */
};

extern struct log_file log_file;

/* Makes a file of one page that starts with header. Returns 0 or -errno. */
long log_file_create(const struct log_header *header);

/* Makes the first end bytes addressable, with some to spare but no more than most. */
bool log_file_reach(uint64_t end, uint64_t most);

/* Grows the file to size, as a hole, for a process that may soon be unable to open it. */
void log_file_reserve(uint64_t size);

void log_file_trim(uint64_t size);

/* Lets user go on growing the file. */
void log_file_give_to(uid_t user);

/* Fills a range with zeros. */
bool log_file_clear(uint64_t start, uint64_t end);

/* Lets go of the memory behind a range that has been written; the data stays in the file. */
void log_file_release(uint64_t start, uint64_t end);
