/* The files of ours in a recording's folder. Others are neither counted nor touched. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/saved_names.h"

struct usage {
	uint64_t bytes, logs;
};

/* In the order in which files of the same time go. */
enum file_kind { FILE_FOREIGN, FILE_LOG, FILE_JIT_MAP, FILE_NAMES, FILE_DRAFT };

struct listed_file {
	uint64_t used_ns; /* in real time; the oldest goes first */
	uint64_t mtime_ns, bytes;
	uint32_t name_offset;
	uint8_t kind, folder;
};

enum { LISTED_FOLDERS = 32 };

struct listing {
	struct usage usage;
	uint64_t names_bytes; /* the part of it in FILE_NAMES */
	struct listed_file *files;
	char *names;
	size_t count, files_size, names_used, names_size;
	size_t folder_count;
	struct listed_folder {
		int fd;
		bool holds_logs; /* else it is one of symbols/ */
	} folders[LISTED_FOLDERS];
};

/* Call these within with_fds. Returns false if the folder cannot be read; close it either way. */
bool listing_open(struct listing *listing, int folder);
void listing_close(struct listing *listing);

static inline const char *listed_name(const struct listing *listing, const struct listed_file *file)
{
	return listing->names + file->name_offset;
}

/* The length of the COMM-PID-RANDOM or KEY with which a listed file's name begins. */
size_t listed_stem_length(const char *name);
