/* The samples of a flame graph's page, summed by thread, slice of time and stack. */
#pragma once
#include "base/json.h"
#include "export/flame/tree.h"

/*
 * Writes these members:
 *
 *   "timeline"   {"startNs", "sliceNs", "slices", "fromNs", "toNs" if the export has an end}
 *   "processes"  [{"pid", "name"}]
 *   "threads"    [{"id", "process", "tid", "name", "label", "isUndated", "busy", "idle"}],
 *                where the last two are {"cells", "spans"}
 *   "heap"       {"isThinned", "blocks"}, for allocations only
 *   "weights"    [...]
 *
 * These are flat lists:
 *
 *   "cells"   slice less that of the cell before, node, index into "weights"
 *   "spans"   first slice, end slice, node; it weighs "sliceNs" in each
 *   "blocks"  time less that of the block before, lifetime or 0, was freed, index, node, thread id
 *
 * Unless `keeps_all_blocks`, a profile with very many of them is thinned.
 */
void flame_write_timeline(struct json *json, const struct flame_tree *tree, bool keeps_all_blocks);
