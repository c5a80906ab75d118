/* The lines of psym diff's text, none of them wider than line_columns. */
#pragma once
#include <stdio.h>

#include "base/error.h"
#include "profile/diff/compare.h"

void put_heading(FILE *out, const struct comparison *comparison, const char *title);

/* function is PROFILE_NONE for the whole profile. */
void put_row(FILE *out, const struct comparison *comparison, const struct change *change,
	     uint32_t function);

/* Only the growth, and what it was measured in. */
void put_short_row(FILE *out, const struct comparison *comparison, const struct change *change,
		   const char *measure, uint32_t function);

/* Breaks it into lines. `taken` columns of the first are in use. */
PRINTF_LIKE(3, 4) void put_sentence(FILE *out, size_t taken, const char *format, ...);
