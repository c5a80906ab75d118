/* Opening paths that come from recordings and ELF files, which may name anything. */
#pragma once
#include <stdbool.h>
#include <sys/stat.h>

#include "symbols/scanner.h"

/* Opens path for reading only if it is a regular file; otherwise fails with ENOEXEC. */
int regular_file_open(const char *path, struct stat *status);

/* Maps a whole regular file. Fails with errno set. */
bool regular_file_map(const char *path, struct byte_span *content);

void regular_file_unmap(struct byte_span content);
