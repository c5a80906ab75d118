/* The files that recorded processes run, mapped once for all of them. */
#pragma once
#include <sys/stat.h>

#include "base/memory.h"
#include "capture/modules/mappings.h"
#include "capture/target.h"

struct mapped_file {
	const uint8_t *bytes;
	size_t size;
	int fd; /* -1 if the bytes are not a file's */
	struct stat status;
	size_t user_count;
};

typedef VECTOR(struct mapped_file *) mapped_files;

/* Has a file that is cut short under its mapping read as zeros, in the calling thread. */
void mapped_files_survive_truncation(void);

/*
 * The 64-bit ELF file behind a mapping that existed at realtime_ns, or NULL. If the file cannot be
 * had, as after an upgrade, the process's memory may still give its segments.
 */
struct mapped_file *mapped_files_open(mapped_files *files, struct target *target,
				      const struct mapping *mapping, uint64_t realtime_ns);

/* Releases the files that no process uses, once there are many. */
void mapped_files_trim(mapped_files *files, size_t most_unused);

const Elf64_Phdr *mapped_file_segments(const struct mapped_file *file, size_t *count);
