/* Small arithmetic that needs nothing else. */
#pragma once
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* For large zeroed variables: kept apart, they leave the small ones to share a few pages. */
#define LARGE __attribute__((section(".bss.large")))

/* No page is smaller. */
enum { SMALL_PAGE = 4096 };

static inline uint64_t round_up(uint64_t value, uint64_t power_of_two)
{
	return (value + power_of_two - 1) & -power_of_two;
}
