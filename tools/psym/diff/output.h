/* The two forms of psym diff's answer. */
#pragma once
#include <stdio.h>

#include "profile/diff/regressions.h"

struct diff {
	const struct comparison *comparison;
	char *const *paths[SIDES]; /* each ends in NULL */
	double fail_above;	   /* percent; negative if there is no gate */
	struct regressions regressions;
};

/* Lists at most `limit` functions in each table; 0 means all. */
void diff_write_text(FILE *out, const struct diff *diff, size_t limit);

void diff_write_json(FILE *out, const struct diff *diff);
