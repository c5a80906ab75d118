/*
 * A new event has a whole period to go, so with one fixed period no sample ever falls early in a
 * thread's life. Events whose periods are drawn uniformly from a wide range reach every age.
 * Weighed by how likely their age was to be reached, their samples are a fair estimate.
 */
#pragma once
#include <stdint.h>

enum { MOST_OCTAVES = 16 };

struct period_range {
	uint64_t least_ns, most_ns;
};

/* Spreads draws evenly over the range, however much each comes to be used. Zero it at first. */
struct period_draws {
	struct {
		uint64_t draws, uses;
		double expected_uses;
	} octaves[MOST_OCTAVES];
	unsigned latest; /* the octave of the latest draw */
};

/* For a recording whose own period is period_ns. */
struct period_range period_range_for(uint64_t period_ns);

/* seed must stay the same. */
uint64_t period_draw(struct period_draws *draws, struct period_range range, uint64_t seed);

/* Follows each draw: that many threads were sampled with it. */
void period_note_uses(struct period_draws *draws, uint64_t count);

/* The CPU time that a sample stands for, if its event had this period and had run for age_ns. */
uint64_t period_weight_ns(struct period_range range, uint64_t period_ns, uint64_t age_ns);
