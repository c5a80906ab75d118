/* Messages, colour and the progress line. Messages are escaped here, so they may hold raw names. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

enum { EXIT_USAGE = 2 };

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW, STYLE_CYAN };

/* The escape code; "" unless out is a terminal that has colour and NO_COLOR is unset or empty. */
const char *style(FILE *out, enum style which);

/* The width of standard output; 0 if it is not a terminal. */
size_t terminal_columns(void);

/* Prints the error and its remedy on stderr, and exits with EXIT_FAILURE or with status. */
_Noreturn void fail(struct error *error);
_Noreturn void fail_with(int status, struct error *error);

/* Fails if there is an error. */
static inline void check(struct error *error)
{
	if (error)
		fail(error);
}

/* Prints the error and its remedy on stderr as a warning, and frees it. NULL is ignored. */
void warning(struct error *error);

/* One line on stderr. */
PRINTF_LIKE(1, 2) void note(const char *format, ...);

/* Shows a line on stderr, if it is a terminal, once work has gone on for a while. Cheap to call. */
void progress(const char *stage, uint64_t done, uint64_t total);

/* Erases that line. */
void progress_end(void);
