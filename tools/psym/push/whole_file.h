#pragma once
#include <stddef.h>

#include "base/error.h"

/* Makes or replaces folder/name in one step, so that neither a reader nor a crash sees a part. */
struct error *write_whole_file(const char *folder, const char *name, const void *bytes,
			       size_t size);

/* With the folders above it. */
struct error *make_folder(const char *path, const char *remedy);
