#include "base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

void (*out_of_memory)(void) = abort;

static void *checked(void *block)
{
	if (block)
		return block;
	out_of_memory();
	abort();
}

/* Large tables are probed at random, and with small pages most probes would miss the TLB too. */
static void *with_huge_pages(void *block, size_t size)
{
	enum { LARGE = 8 << 20, PAGE = 4096 };
	size_t offset = (uintptr_t)block % PAGE;
	if (size >= LARGE)
		madvise((char *)block - offset, size + offset, MADV_HUGEPAGE);
	return block;
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return with_huge_pages(checked(calloc(count ? count : 1, size ? size : 1)), count * size);
}

void *xrealloc(void *block, size_t count, size_t size)
{
	block = checked(reallocarray(block, count ? count : 1, size ? size : 1));
	return with_huge_pages(block, count * size);
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xvformat(const char *format, va_list arguments)
{
	char *text;
	return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xformat(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvformat(format, arguments);
	va_end(arguments);
	return text;
}

void *vector_grow(void *items, size_t *capacity, size_t item_size)
{
	*capacity = *capacity ? 2 * *capacity : 16;
	return xrealloc(items, *capacity, item_size);
}
