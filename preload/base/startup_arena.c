#include "base/startup_arena.h"

#include <string.h>

#include "base/sys.h"

/* By its name, the section lies between the small variables and the LARGE ones. */
__attribute__((section(".bss.arena"))) static void *store[2048];
static size_t used;

void *startup_alloc(size_t size)
{
	size_t words = round_up(size, sizeof *store) / sizeof *store;
	if (words > COUNT_OF(store) - used)
		return map_memory(size);
	used += words;
	return store + used - words;
}

char *startup_strdup(const char *text)
{
	size_t size = strlen(text) + 1;
	char *copy = startup_alloc(size);
	return copy ? memcpy(copy, text, size) : NULL;
}
