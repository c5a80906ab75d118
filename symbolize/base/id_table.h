/* A map for ids that are mostly consecutive but may have gaps. Empty when zeroed. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define ID_NONE UINT32_MAX

enum { ID_PAGE_SIZE = 256 };

struct id_table {
	uint32_t identical; /* while there are no pages, each id below this maps to itself */
	uint32_t **pages;
	size_t page_count;
};

/* Returns ID_NONE if id was never set. */
static inline uint32_t id_table_get(const struct id_table *table, uint64_t id)
{
	if (id < table->identical)
		return (uint32_t)id;
	uint64_t page = id / ID_PAGE_SIZE;
	if (page >= table->page_count || !table->pages[page])
		return ID_NONE;
	return table->pages[page][id % ID_PAGE_SIZE];
}

void id_table_set(struct id_table *table, uint32_t id, uint32_t value);

/* Leaves the table empty and usable. */
void id_table_free(struct id_table *table);
