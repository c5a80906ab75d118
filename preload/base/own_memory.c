#include "base/own_memory.h"

#include <stdatomic.h>

#include "base/util.h"

enum { MOST_RANGES = 4096 };

/* A slot is free while its start is 0, and empty while its end is. */
static struct {
	atomic_size_t used;
	struct {
		_Atomic uint64_t start, end;
	} slots[MOST_RANGES];
} ranges LARGE;

void own_memory_add(uint64_t start, size_t size)
{
	for (size_t i = 0; i < MOST_RANGES; i++) {
		if (ranges.slots[i].start ||
		    !atomic_compare_exchange_strong(&ranges.slots[i].start, &(uint64_t){0}, start))
			continue;
		ranges.slots[i].end = start + size;
		for (size_t used = ranges.used;
		     used <= i && !atomic_compare_exchange_weak(&ranges.used, &used, i + 1);) {
		}
		return;
	}
}

void own_memory_remove(uint64_t start)
{
	for (size_t i = 0; i < ranges.used; i++)
		if (ranges.slots[i].start == start) {
			ranges.slots[i].end = 0;
			ranges.slots[i].start = 0;
			return;
		}
}

void own_memory_visit(void (*visit)(void *context, uint64_t start, uint64_t end), void *context)
{
	for (size_t i = 0; i < ranges.used; i++) {
		uint64_t start = ranges.slots[i].start, end = ranges.slots[i].end;
		if (start && end > start && ranges.slots[i].start == start)
			visit(context, start, end);
	}
}
