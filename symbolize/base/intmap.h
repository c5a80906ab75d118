/* A hash map from 64-bit keys to 32-bit values, such as indexes. Empty when zeroed. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* The one value that cannot be stored. */
#define INTMAP_NONE UINT32_MAX

struct __attribute__((packed, aligned(4))) intmap_entry {
	uint64_t key;
	uint32_t value;
};

struct intmap {
	struct intmap_entry *entries;
	size_t count, capacity;
};

static inline uint64_t pair_key(uint32_t high, uint32_t low)
{
	return high * (UINT64_C(1) << 32) + low;
}

/* Returns INTMAP_NONE if key is absent. */
uint32_t intmap_get(const struct intmap *map, uint64_t key);

/*
 * Returns where key's value is kept, valid until the next intmap_slot. If it holds INTMAP_NONE the
 * key is new, and the caller stores its value there.
 */
uint32_t *intmap_slot(struct intmap *map, uint64_t key);

/* Leaves the map empty and usable. */
void intmap_free(struct intmap *map);

/* Mixes value into a constant or a hash, for keys of more than 64 bits. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ value) * 0x9e3779b97f4a7c15;
	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}
