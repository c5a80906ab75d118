/*
 * Reaches the file of a module of our own process that has no name any more. Only privileged
 * processes may open /proc/self/map_files. But since Linux 5.13, mremap can duplicate the mapping
 * of the file's first page, and the duplicate can be grown over the whole file.
 */
#pragma once
#include "capture/modules/module.h"

struct deleted_file {
	uint64_t start, size; /* up to the end of its section headers, which come last */
};

/* Opens a file. Nobody may be unloading the module. */
bool deleted_file_map(struct deleted_file *file, const struct module *module, uint64_t page_size);

void deleted_file_unmap(const struct deleted_file *file);
