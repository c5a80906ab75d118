#pragma once
#include <stdint.h>
#include <time.h>

#define SECOND_NS UINT64_C(1000000000)

/* The time on one of clock_gettime's clocks. */
static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}
