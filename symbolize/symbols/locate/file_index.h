/* Finds ELF files by build-id anywhere below some folders. Any thread may use it. */
#pragma once
#include "symbols/scanner.h"

struct file_index;

struct file_index *file_index_new(void);
void file_index_free(struct file_index *index);

/* The folders are read at the first look-up, and none may be added after it. */
void file_index_add_folder(struct file_index *index, const char *folder);

/* The path of the nth file with this build-id, counting from 0; NULL past the last. */
const char *file_index_find(struct file_index *index, struct byte_span build_id, size_t nth);
