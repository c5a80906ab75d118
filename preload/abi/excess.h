/* Subtraction of times and sizes that may have been read in either order. */
#pragma once
#include <stdint.h>

/* By how much value exceeds other; 0 if it does not. */
static inline uint64_t excess(uint64_t value, uint64_t other)
{
	return value > other ? value - other : 0;
}
