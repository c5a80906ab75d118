#include "base/memory.h"

#include <stdio.h>
#include <string.h>

void (*out_of_memory)(void) = abort;

static void *checked(void *block)
{
	if (block)
		return block;
	out_of_memory();
	abort();
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *block, size_t count, size_t size)
{
	return checked(reallocarray(block, count ? count : 1, size ? size : 1));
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
