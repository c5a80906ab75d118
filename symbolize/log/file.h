/* One log, on disk or in memory, and its header. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/log_format.h"
#include "base/error.h"

struct log_input {
	const char *path;    /* for a log in memory, only what messages call it */
	const char *name;    /* without folder and suffix */
	const uint8_t *data; /* NULL for a log on disk */
	size_t size;	     /* of data */
	uint32_t slot;	     /* from 1 if the file is a pool and this is one of the logs in it */
	struct log_header header;
};

/*
 * Reads and checks file->header. *is_blank tells a file whose header has not been written, as when
 * its process is just starting, from other failures.
 */
struct error *log_read_header(struct log_input *file, bool *is_blank);

/* Sets *fd for log_read_at: -1 for a log in memory, else to be closed. */
struct error *log_open_bytes(const struct log_input *file, int *fd);

/*
 * Returns how much it read: less than size at the end, and -1 with errno on failure. Logs are not
 * mapped, because a recorder may shorten its file at any moment.
 */
long log_read_at(const struct log_input *file, int fd, uint64_t offset, void *out, size_t size);

/* Where the log may next have other bytes than zeros, from offset on. UINT64_MAX if nowhere. */
uint64_t log_skip_hole(const struct log_input *file, int fd, uint64_t offset);

/* How many slots a pool on disk has in use; 0 for any other log. */
uint32_t log_count_slots(const struct log_input *file);

struct comm {
	char text[sizeof(((struct log_header *)0)->comm) + 1];
};

/* header->comm with a terminator. */
struct comm log_comm(const struct log_header *header);

/* Equal for copies of one log. */
uint64_t image_key(const struct log_header *header);
