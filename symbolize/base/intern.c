#include "base/intern.h"

#include <string.h>

uint64_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t hash = hash_mix(1, size);
	for (size_t i = 0; i < size; i += sizeof hash) {
		uint64_t word = 0;
		memcpy(&word, bytes + i, size - i < sizeof word ? size - i : sizeof word);
		hash = hash_mix(hash, word);
	}
	return hash;
}

uint32_t intern_bytes(struct string_pool *pool, const void *bytes, size_t size)
{
	/* A string whose hash another has taken moves on to the next key. */
	for (uint64_t key = hash_bytes(bytes, size);; key++) {
		uint32_t *id = intmap_slot(&pool->by_hash, key);
		if (*id == INTMAP_NONE) {
			char *copy = memcpy(xmalloc(size + 1), bytes, size);
			copy[size] = 0;
			*id = (uint32_t)pool->strings.count;
			*vector_add(&pool->strings) = (struct interned){copy, size};
			return *id;
		}
		const struct interned *known = &pool->strings.at[*id];
		if (known->size == size && !memcmp(known->text, bytes, size))
			return *id;
	}
}

uint32_t intern_id(struct string_pool *pool, const char *text)
{
	return intern_bytes(pool, text, strlen(text));
}

const char *intern(struct string_pool *pool, const char *text)
{
	if (!text)
		return NULL;
	uint32_t id = intern_id(pool, text);
	return pool->strings.at[id].text;
}

void string_pool_free(struct string_pool *pool)
{
	for (size_t i = 0; i < pool->strings.count; i++)
		free(pool->strings.at[i].text);
	vector_free(&pool->strings);
	intmap_free(&pool->by_hash);
	*pool = (struct string_pool){0};
}
