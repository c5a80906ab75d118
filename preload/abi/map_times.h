/*
 * DIR/symbols/LOG.map.times, an array of struct saved_map_time, tells when LOG.map grew. A perf map
 * has no times of its own, and V8 puts new code where it has freed old.
 */
#pragma once
#include <stdint.h>

#define SAVED_MAP_TIMES_SUFFIX ".map.times"

/* The map grew to size between these times (CLOCK_MONOTONIC). */
struct saved_map_time {
	uint64_t earliest_ns, latest_ns, size;
};
