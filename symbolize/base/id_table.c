#include "base/id_table.h"

#include <string.h>

#include "base/memory.h"

static void store(struct id_table *table, uint32_t id, uint32_t value)
{
	size_t page = id / ID_PAGE_SIZE;
	if (page >= table->page_count) {
		size_t count = 2 * page + 1;
		table->pages = xrealloc(table->pages, count, sizeof *table->pages);
		while (table->page_count < count)
			table->pages[table->page_count++] = NULL;
	}
	if (!table->pages[page]) {
		size_t size = ID_PAGE_SIZE * sizeof **table->pages;
		table->pages[page] = memset(xmalloc(size), 0xff, size);
	}
	table->pages[page][id % ID_PAGE_SIZE] = value;
}

void id_table_set(struct id_table *table, uint32_t id, uint32_t value)
{
	if (!table->page_count && id == table->identical && value == id) {
		table->identical++;
		return;
	}
	for (; table->identical; table->identical--)
		store(table, table->identical - 1, table->identical - 1);
	store(table, id, value);
}

void id_table_free(struct id_table *table)
{
	for (size_t i = 0; i < table->page_count; i++)
		free(table->pages[i]);
	free(table->pages);
	*table = (struct id_table){0};
}
