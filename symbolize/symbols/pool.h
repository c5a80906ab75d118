/* Memory that is freed all at once. Empty when zeroed; for one thread at a time. */
#pragma once
#include <stddef.h>

#include "base/error.h"

struct pool {
	struct pool_block *blocks;
	char *next;
	size_t left;
};

void *pool_alloc(struct pool *pool, size_t size);
char *pool_string(struct pool *pool, const char *text, size_t length);
PRINTF_LIKE(2, 3) char *pool_format(struct pool *pool, const char *format, ...);

/* Moves everything in from to pool. */
void pool_adopt(struct pool *pool, struct pool *from);

void pool_free(struct pool *pool);
