/* The text of a source file that debug information names. */
#pragma once
#include <stdint.h>

#include "base/memory.h"

/* Each list ends in NULL, and may itself be NULL. */
struct source_search {
	const char *const *maps;  /* OLD=NEW: the folder OLD of the build is NEW here */
	const char *const *roots; /* folders that stand for / */
};

struct source_file {
	const char *name; /* as the debug information has it */
	char *path;	  /* where it was found; NULL if nowhere */
	uint64_t mtime_ns;
	VECTOR(char *) lines;
};

/* name must outlive the result. A file that is not found has no lines. */
struct source_file source_file_read(const char *name, const struct source_search *search);

/* Counting from 1, with tabs expanded and otherwise raw. NULL if there is no such line. */
const char *source_file_line(const struct source_file *file, uint32_t line);

void source_file_free(struct source_file *file);
