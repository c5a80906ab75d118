/* Flame graphs of one profile, and differential ones of two. */
#pragma once
#include <stdio.h>

#include "export/flame/caption.h"
#include "profile/diff/compare.h"

/* Changes the options that the user gave into those with which to load a profile for the page. */
void flamegraph_html_options(struct profile_options *options);

/*
 * One interactive page that loads nothing else, with a profile for each event. It opens on the
 * first. origin has the options as they were given.
 */
void flamegraph_write_html(FILE *out, const struct profile *const *profiles, size_t count,
			   const struct flame_origin *origin);

/* A static picture without scripts. Needs no profile.samples. */
void flamegraph_write_svg(FILE *out, const struct profile *profile,
			  const struct flame_origin *origin);

/* The same two, coloured by what changed. */
void flamegraph_write_diff_html(FILE *out, const struct comparison *comparison,
				const struct flame_origin *origin);
void flamegraph_write_diff_svg(FILE *out, const struct comparison *comparison,
			       const struct flame_origin *origin);
