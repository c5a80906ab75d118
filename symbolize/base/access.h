#pragma once
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* Use these in place of access(), which ignores the capabilities of a user other than root. */

static inline bool path_exists(const char *path)
{
	struct stat status;
	return !stat(path, &status);
}

/* mode is as for access(), which comes first because old seccomp profiles refuse faccessat2. */
static inline bool path_allows(const char *path, int mode)
{
	return !access(path, mode) || !faccessat(AT_FDCWD, path, mode, AT_EACCESS);
}
