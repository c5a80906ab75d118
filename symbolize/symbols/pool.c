#include "symbols/pool.h"

#include <string.h>

#include "base/memory.h"

enum { BLOCK_SIZE = 16 << 10 };

struct pool_block {
	struct pool_block *previous;
	char bytes[];
};

void *pool_alloc(struct pool *pool, size_t size)
{
	size = (size + 7) & ~(size_t)7;
	if (size > pool->left || !pool->next) {
		pool->left = size > BLOCK_SIZE ? size : BLOCK_SIZE;
		struct pool_block *block = xmalloc(sizeof *block + pool->left);
		block->previous = pool->blocks;
		pool->blocks = block;
		pool->next = block->bytes;
	}
	pool->left -= size;
	pool->next += size;
	return pool->next - size;
}

char *pool_string(struct pool *pool, const char *text, size_t length)
{
	char *copy = pool_alloc(pool, length + 1);
	memcpy(copy, text, length);
	copy[length] = 0;
	return copy;
}

char *pool_format(struct pool *pool, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvformat(format, arguments);
	va_end(arguments);
	return pool_string(pool, text, strlen(text));
}

void pool_adopt(struct pool *pool, struct pool *from)
{
	struct pool_block **oldest = &from->blocks;
	while (*oldest)
		oldest = &(*oldest)->previous;
	*oldest = pool->blocks;
	pool->blocks = from->blocks;
	*from = (struct pool){0};
}

void pool_free(struct pool *pool)
{
	while (pool->blocks) {
		struct pool_block *block = pool->blocks;
		pool->blocks = block->previous;
		free(block);
	}
	*pool = (struct pool){0};
}
