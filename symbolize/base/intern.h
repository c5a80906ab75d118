/* One copy of each distinct string, numbered from 0 in order of arrival. Empty when zeroed. */
#pragma once
#include <stdint.h>

#include "base/intmap.h"
#include "base/memory.h"

struct interned {
	char *text; /* followed by a NUL */
	size_t size;
};

struct string_pool {
	VECTOR(struct interned) strings;
	struct intmap by_hash;
};

/* The number of these bytes, which may hold NULs: any key without padding can be interned. */
uint32_t intern_bytes(struct string_pool *pool, const void *bytes, size_t size);

/* The number of text. */
uint32_t intern_id(struct string_pool *pool, const char *text);

/* The pool's copy of text, so that equal strings have equal addresses. NULL stays NULL. */
const char *intern(struct string_pool *pool, const char *text);

/* Leaves the pool empty and usable. */
void string_pool_free(struct string_pool *pool);

uint64_t hash_bytes(const char *bytes, size_t size);
