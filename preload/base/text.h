/* Builds paths and messages in fixed buffers. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Knows %s, %.*s, %d, %lu, and %lx, which gives no leading zeros unless written as %0Nlx. Always
 * terminates the text; returns false if it had to cut it.
 */
__attribute__((format(printf, 3, 4))) bool text_format(char *buffer, size_t size,
						       const char *format, ...);

#define FORMAT(array, ...) text_format(array, sizeof array, __VA_ARGS__)

/* What follows prefix in text, or NULL if text does not start with it. */
const char *text_after(const char *text, const char *prefix);

/* Reads digits in base 10 or 16 and advances *text past them. */
uint64_t text_number(const char **text, unsigned base);

/* What follows the last slash. */
const char *path_base(const char *path);

/* Puts folder before name if that is relative. Returns false if the result had to be cut. */
bool path_resolve(char *path, size_t size, const char *folder, const char *name);

/* hash must be a constant or a hash: pairs with the same exclusive or give the same result. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
	return hash ^ hash >> 32;
}

static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
	return hash_mix(hash_mix(0, first), second);
}

/* name may be NULL. */
static inline uint64_t hash_name(uint64_t hash, const char *name)
{
	for (; name && *name; name++)
		hash = (hash ^ (uint8_t)*name) * 0x100000001b3;
	return hash;
}
