/* Reads a runtime's data for one stack, and never faults. */
#pragma once
#include <string.h>

#include "base/sys.h"

enum { CHECKED_PAGES = 128 };

/* Zero it for each stack: a page that was readable for the last one may be gone. */
struct runtime_memory {
	/* If set, it does all reading. Otherwise the thread being read must be the calling one. */
	bool (*fetch)(void *source, uint64_t address, void *buffer, size_t size);
	void *source;
	uint64_t checked_pages[CHECKED_PAGES];
};

static inline bool runtime_page_is_readable(struct runtime_memory *memory, uint64_t address)
{
	uint64_t page = address / SMALL_PAGE,
		 *checked = &memory->checked_pages[page % CHECKED_PAGES];
	if (!page || (*checked != page && !page_is_readable(address)))
		return false;
	*checked = page;
	return true;
}

/* size is at most a page. */
static inline bool runtime_read(struct runtime_memory *memory, uint64_t address, void *buffer,
				size_t size)
{
	if (!size)
		return true;
	if (memory->fetch)
		return memory->fetch(memory->source, address, buffer, size);
	if (!address || !runtime_page_is_readable(memory, address) ||
	    !runtime_page_is_readable(memory, address + size - 1))
		return false;
	memcpy(buffer, (const void *)address, size);
	return true;
}

static inline bool runtime_read_word(struct runtime_memory *memory, uint64_t address,
				     uint64_t *word)
{
	return runtime_read(memory, address, word, sizeof *word);
}
