/* Sums a profile's samples by thread, slice of time and stack. */
#pragma once
#include "export/flame/tree.h"

struct cell {
	uint32_t slice, node;
	uint64_t weight;
};

/* Whole slices that one sample of wall time covers. */
struct span {
	uint32_t first_slice, end_slice, node;
};

/* Where the cells and spans of a series end. Each thread has two: the second has its idle waits. */
struct series {
	size_t cells_end, spans_end;
};

enum { SERIES_PER_THREAD = 2 };

struct timeline {
	uint64_t start_ns, slice_ns, slices;
	VECTOR(struct cell) cells;
	VECTOR(struct span) spans;
	struct series *series; /* after an empty one */

	/* While the cells are filled in. */
	size_t first_cell;   /* of the current series */
	size_t *latest_cell; /* for each node, one more than an index */
};

/* idle has an entry for each sample, or is NULL. */
struct timeline slice_samples(const struct flame_tree *tree, const bool *idle);
void timeline_free(struct timeline *timeline);

/* A time before the first slice counts as in it. */
uint32_t slice_at(const struct timeline *timeline, uint64_t time_ns);
