/*
 * The modules that a process has or had. Any thread may search it while one at a time adds to it.
 * Empty when zeroed; it maps its memory when the first module comes.
 */
#pragma once
#include "capture/modules/module.h"

/* A module's id, less one, is its slot modulo MODULE_SLOTS. */
enum { MODULE_SLOTS = 4096, MODULE_CHUNK = 16 };

struct module_table {
	atomic_size_t count;
	size_t next_reused;
	struct module_slots {
		struct module *chunks[MODULE_SLOTS / MODULE_CHUNK];
		_Atomic uint64_t
			starts[MODULE_SLOTS]; /* apart, for a quick search; 0 if unloaded */
	} * slots;
};

static inline struct module *module_table_at(const struct module_table *table, size_t index)
{
	return index < table->count
		       ? &table->slots->chunks[index / MODULE_CHUNK][index % MODULE_CHUNK]
		       : NULL;
}

/* The loaded module whose range holds the address, or NULL. */
struct module *module_table_find(const struct module_table *table, uint64_t runtime_addr);

/* A module that is zeroed but for its id, or NULL. Searches miss it until it is set as loaded. */
struct module *module_table_add(struct module_table *table);

void module_table_set_loaded(struct module_table *table, struct module *module, bool loaded);
bool module_table_is_loaded(const struct module_table *table, const struct module *module);

void module_table_free(struct module_table *table);
