/* The samples of a flame graph's page, summed by thread, slice of time and stack. */
#pragma once
#include "base/json.h"
#include "export/flame/tree.h"

/*
 * Writes these members:
 *
 *   "timeline": {"startNs", "sliceNs", "slices", "fromNs", "toNs" if the export has an end}
 *   "processes": [{"pid", "name"}]
 *   "threads": [{"process", "tid", "name", "label", "isUndated",
 *                "cells": [slice, node, weight, ...], "spans": [first slice, end slice, node,
 * ...]}] "weights": [...]
 *
 * A cell's slice counts from that of the cell before it, and its weight is an index into "weights".
 * A span weighs "sliceNs" in each of its slices.
 */
void flame_write_timeline(struct json *json, const struct flame_tree *tree);
