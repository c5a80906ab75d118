/*
 * Chooses allocations. A thread's bytes are cut into strides, and one byte of each, picked at
 * random, stands for its stride. That has no bias and cannot keep step with a loop, and unlike
 * independent draws it leaves a thread's total within two strides of the truth.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it passes nothing, and byte_sampler_weigh starts it. */
struct byte_sampler {
	uint64_t left;	     /* bytes before the picked one */
	uint64_t exact_from; /* an allocation of this size stands for itself, outside the strides */
	uint64_t stride;
	uint64_t rest; /* bytes from the picked one to the end of its stride */
	uint64_t draws;
};

/* Counts an allocation and returns true, unless it needs byte_sampler_weigh. */
static inline bool byte_sampler_passes(struct byte_sampler *sampler, uint64_t size)
{
	if (__builtin_expect(size > sampler->left || size >= sampler->exact_from, 0))
		return false;
	sampler->left -= size;
	return true;
}

/* The bytes that an allocation stands for, or 0. Strides that begin in it get this length. */
uint64_t byte_sampler_weigh(struct byte_sampler *sampler, uint64_t size, uint64_t stride);
