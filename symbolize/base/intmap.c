#include "base/intmap.h"

#include <string.h>

#include "base/memory.h"

/* The key's entry, or the free one that would take it. */
static struct intmap_entry *probe(const struct intmap *map, uint64_t key)
{
	size_t mask = map->capacity - 1;
	for (size_t i = hash_mix(0, key) & mask;; i = (i + 1) & mask)
		if (map->entries[i].value == INTMAP_NONE || map->entries[i].key == key)
			return &map->entries[i];
}

static void grow(struct intmap *map)
{
	struct intmap old = *map;
	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->entries = xrealloc(NULL, map->capacity, sizeof *map->entries);
	memset(map->entries, 0xff, map->capacity * sizeof *map->entries);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].value != INTMAP_NONE)
			*probe(map, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

uint32_t intmap_get(const struct intmap *map, uint64_t key)
{
	return map->capacity ? probe(map, key)->value : INTMAP_NONE;
}

uint32_t *intmap_slot(struct intmap *map, uint64_t key)
{
	if (4 * map->count >= 3 * map->capacity)
		grow(map);
	struct intmap_entry *entry = probe(map, key);
	if (entry->value == INTMAP_NONE) {
		entry->key = key;
		map->count++;
	}
	return &entry->value;
}

void intmap_free(struct intmap *map)
{
	free(map->entries);
	*map = (struct intmap){0};
}
