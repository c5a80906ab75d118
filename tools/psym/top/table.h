/* One refresh of psym top, as text. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"

enum top_rows { TOP_FUNCTIONS, TOP_MODULES, TOP_THREADS };

struct top_view {
	enum top_rows rows;
	bool by_total;
	size_t limit;	/* of rows; 0 for all */
	size_t columns; /* 0 if names are not to be shortened */
};

/* The lines that top_print writes above the rows. */
enum { TOP_HEADING_LINES = 4 };

/* The text is styled for standard output, whatever `out` is. */
void top_print(FILE *out, const struct profile *profile, const struct top_view *view);
