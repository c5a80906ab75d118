/* Files from the servers in DEBUGINFOD_URLS. Any thread may use it. */
#pragma once
#include "symbols/scanner.h"

enum download_kind { DOWNLOAD_DEBUG_FILE, DOWNLOAD_EXECUTABLE };

/* Returns the malloc'ed path of the file in libdebuginfod's cache, or NULL. */
char *download_by_build_id(enum download_kind kind, struct byte_span build_id);
