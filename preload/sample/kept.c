#include "sample/kept.h"

#include <string.h>

#include "sample/sys.h"

/* By its name, the section lies between the small variables and the LARGE ones. */
__attribute__((section(".bss.kept"))) static void *store[2048];
static size_t used;

void *kept_memory(size_t size)
{
	size_t words = round_up(size, sizeof *store) / sizeof *store;
	if (words > COUNT_OF(store) - used)
		return map_memory(size);
	used += words;
	return store + used - words;
}

char *kept_text(const char *text)
{
	size_t size = strlen(text) + 1;
	char *copy = kept_memory(size);
	return copy ? memcpy(copy, text, size) : NULL;
}
