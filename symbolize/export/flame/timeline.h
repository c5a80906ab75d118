/* The samples of a flame graph's page, summed by thread, slice of time and stack. */
#pragma once
#include "base/json.h"
#include "export/flame/tree.h"

/*
 * Writes these members:
 *
 *   "timeline": {"startNs", "sliceNs", "slices"}
 *   "threads": [{"process", "tid", "name", "label", "cells": [slice, node, weight, ...]}]
 *   "weights": [...]
 *
 * A cell's slice counts from that of the cell before it, and its weight is an index into "weights".
 */
void flame_write_timeline(struct json *json, const struct flame_tree *tree);
