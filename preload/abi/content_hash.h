/*
 * Tells apart files that have no build-id. It covers a file of up to 1 MB whole. Of a larger one it
 * takes 256 KB from the start, as much from the end, where the symbols lie, and 128 blocks between.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef bool content_reader(void *context, void *buffer, size_t size, uint64_t offset);

/* 0 if the file cannot be read. */
static inline uint64_t content_hash(content_reader *read, void *context, uint64_t file_size)
{
	enum { BLOCK_BYTES = 4096, END_BLOCKS = 64, MIDDLE_BLOCKS = 128 };
	const uint64_t count = (file_size + BLOCK_BYTES - 1) / BLOCK_BYTES;
	const uint64_t stride = count > 2 * END_BLOCKS + MIDDLE_BLOCKS
					? (count - 2 * (uint64_t)END_BLOCKS - 1) / MIDDLE_BLOCKS + 1
					: 1;
	uint64_t hash = file_size, words[BLOCK_BYTES / 8];
	for (uint64_t block = 0; block < count; block++) {
		uint64_t offset = block * BLOCK_BYTES;
		size_t size = block + 1 < count ? BLOCK_BYTES : file_size - offset;
		if (block >= END_BLOCKS && block + END_BLOCKS < count && block % stride)
			continue;
		words[(size - 1) / 8] = 0;
		if (!read(context, words, size, offset))
			return 0;
		for (size_t i = 0; 8 * i < size; i++) {
			hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15;
			hash ^= hash >> 32;
		}
	}
	return hash | 1;
}
