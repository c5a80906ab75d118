#include "capture/runtimes/functions.h"

#include <string.h>

#include "base/sys.h"

/* An id is its entry's place in words, counted from 1 and on through every turn of the ring. */
struct entry {
	uint64_t key;
	uint32_t id, epoch, first_line;
	uint16_t name_size, file_size;
	uint8_t language;
	char text[];
};

static struct entry *entry_of(struct function_table *table, uint32_t id)
{
	return (struct entry *)&table->ring[(id - 1) % FUNCTION_RING_WORDS];
}

static uint32_t age_in_words(struct function_table *table, uint32_t id)
{
	return (uint32_t)atomic_load_explicit(&table->words_used, memory_order_relaxed) - (id - 1);
}

/* An id that is handed out stays good for half a turn, and one that is shown for a quarter more. */
bool functions_is_fresh(struct function_table *table, uint32_t id)
{
	return id && age_in_words(table, id) < FUNCTION_RING_WORDS / 2;
}

uint32_t functions_find(struct function_table *table, uint64_t key)
{
	for (size_t way = 0; way < FUNCTION_WAYS; way++) {
		uint32_t id = atomic_load_explicit(&table->ids[key % FUNCTION_BUCKETS][way],
						   memory_order_acquire);
		if (functions_is_fresh(table, id) && entry_of(table, id)->key == key)
			return id;
	}
	return 0;
}

static uint32_t reserve(struct function_table *table, size_t size)
{
	for (size_t words = round_up(size, 8) / 8;;) {
		uint64_t place = atomic_fetch_add(&table->words_used, words);
		if (place % FUNCTION_RING_WORDS + words < FUNCTION_RING_WORDS)
			return place + 1;
	}
}

static void replace_oldest(struct function_table *table, _Atomic uint32_t *ways, uint32_t id)
{
	size_t oldest = 0;
	for (size_t way = 1; way < FUNCTION_WAYS && ways[oldest]; way++)
		if (!ways[way] ||
		    age_in_words(table, ways[way]) > age_in_words(table, ways[oldest]))
			oldest = way;
	atomic_store_explicit(&ways[oldest], id, memory_order_release);
}

uint32_t functions_add(struct function_table *table, uint64_t key, const struct function_name *name)
{
	size_t name_size = MIN(name->name_size, FUNCTION_MAX_TEXT);
	size_t file_size = MIN(name->file_size, FUNCTION_MAX_TEXT);
	uint32_t id = reserve(table, sizeof(struct entry) + name_size + file_size);
	struct entry *entry = entry_of(table, id);
	*entry = (struct entry){key, id, 0, name->first_line, name_size, file_size, name->language};
	memcpy(entry->text, name->name, name_size);
	if (file_size)
		memcpy(entry->text + name_size, name->file + name->file_size - file_size,
		       file_size);
	replace_oldest(table, table->ids[key % FUNCTION_BUCKETS], id);
	return id;
}

bool functions_get(struct function_table *table, uint32_t id, struct function_name *name)
{
	const struct entry *entry = entry_of(table, id);
	if (!id || age_in_words(table, id) > FUNCTION_RING_WORDS / 4 * 3 || entry->id != id)
		return false;
	*name = (struct function_name){entry->language,	 entry->first_line,
				       entry->text,	 entry->text + entry->name_size,
				       entry->name_size, entry->file_size};
	return true;
}

uint32_t *functions_epoch(struct function_table *table, uint32_t id)
{
	return &entry_of(table, id)->epoch;
}
