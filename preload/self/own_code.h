/* Where libpsamp.so itself lies. */
#pragma once
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

static inline bool is_own_code(uint64_t runtime_addr)
{
	extern const char __ehdr_start[] __attribute__((visibility("hidden")));
	return runtime_addr - (uint64_t)__ehdr_start < (uint64_t)_DYNAMIC - (uint64_t)__ehdr_start;
}
