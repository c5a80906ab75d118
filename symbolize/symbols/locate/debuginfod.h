/* Files from the servers in DEBUGINFOD_URLS. */
#pragma once
#include "symbols/scanner.h"
#include "symbols/symbols.h"

enum download_kind { DOWNLOAD_DEBUG_FILE, DOWNLOAD_EXECUTABLE };

/* Changes the environment, so call it before other threads start. progress may be NULL. */
void downloads_prepare(progress_function *progress);

/*
 * Returns the malloc'ed path of the file in libdebuginfod's cache, or NULL. name is for the
 * progress report. Any thread may call it. After one timeout, no server is asked again.
 */
char *download_by_build_id(enum download_kind kind, struct byte_span build_id, const char *name);

/* Whether that timeout has happened. */
bool downloads_timed_out(void);
