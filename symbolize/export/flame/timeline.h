/* The samples of a flame graph's page, summed by thread, slice of time and stack. */
#pragma once
#include "base/json.h"
#include "export/flame/tree.h"

/*
 * Writes these members:
 *
 *   "timeline"   {"startNs", "sliceNs", "slices", "fromNs", "toNs" if the export has an end}
 *   "processes"  [{"pid", "name"}]
 *   "threads"    [{"id", "process", "tid", "name", "label", "isUndated", "cells", "spans"}]
 *   "heap"       {"peak": {"time", "bytes"}, "isThinned", "blocks"}, for allocations only
 *   "weights"    [...]
 *
 * These are flat lists:
 *
 *   "cells"   slice less that of the cell before, node, index into "weights"
 *   "spans"   first slice, end slice, node; it weighs "sliceNs" in each
 *   "blocks"  time less that of the block before, lifetime or 0, was freed, index, node, thread id
 */
void flame_write_timeline(struct json *json, const struct flame_tree *tree);
