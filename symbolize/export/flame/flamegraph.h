/* Flame graphs of one profile, and differential ones of two. */
#pragma once
#include <stdio.h>

#include "profile/diff/compare.h"
#include "profile/profile.h"

/* One interactive page that loads nothing else. Needs profile.samples. */
void flamegraph_write_html(FILE *out, const struct profile *profile);

/* A static picture without scripts. Needs no profile.samples. */
void flamegraph_write_svg(FILE *out, const struct profile *profile);

/* The same two, coloured by what changed. */
void flamegraph_write_diff_html(FILE *out, const struct comparison *comparison);
void flamegraph_write_diff_svg(FILE *out, const struct comparison *comparison);
