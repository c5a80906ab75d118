/* The one line that a run may print, as a process starts: later, descriptor 2 may be anything. */
#pragma once
#include <stdbool.h>

#include "base/text.h"

/* Takes a format as text_format does. Only the first text is kept for warning_print. */
#define warn(...)                                                                                  \
	do {                                                                                       \
		char warning_text[1024];                                                           \
		FORMAT(warning_text, "psamp: " __VA_ARGS__);                                       \
		warning_keep(warning_text);                                                        \
	} while (0)

void warning_keep(const char *text);

/* Why the recorder did not start, from an errno. */
void warn_of_failure(int error);

bool warning_is_kept(void);

void warning_print(void);

/*
 * Prints unless another process of the run has. They agree by creating an empty file. Where none
 * can be created, as in a sandbox, only the run's first process prints.
 */
void warning_print_once(bool is_first_process);
