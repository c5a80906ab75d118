#include "capture/modules/table.h"

#include "base/sys.h"

struct module *module_table_find(const struct module_table *table, uint64_t runtime_addr)
{
	for (size_t i = 0, count = table->count; i < count; i++) {
		uint64_t start = table->slots->starts[i];
		if (start && runtime_addr >= start &&
		    runtime_addr - start < module_table_at(table, i)->size)
			return module_table_at(table, i);
	}
	return NULL;
}

/* Reuses a slot as late as possible: a walk in another thread may still hold its module. */
struct module *module_table_add(struct module_table *table)
{
	size_t slot = table->count;
	if (!table->slots && !(table->slots = map_memory(sizeof *table->slots)))
		return NULL;
	if (slot < MODULE_SLOTS) {
		struct module **chunk = &table->slots->chunks[slot / MODULE_CHUNK];
		if (!*chunk && !(*chunk = map_memory(MODULE_CHUNK * sizeof **chunk)))
			return NULL;
		(*chunk)[slot % MODULE_CHUNK].id = slot + 1;
		table->count++;
		return module_table_at(table, slot);
	}
	for (int tries = 0; tries < MODULE_SLOTS; tries++) {
		struct module *module = module_table_at(table, table->next_reused++ % MODULE_SLOTS);
		if (!module_table_is_loaded(table, module) &&
		    module->id + MODULE_SLOTS < LOG_MAX_MODULES) {
			*module = (struct module){.id = module->id + MODULE_SLOTS};
			return module;
		}
	}
	return NULL;
}

static void free_index(struct module *module)
{
	struct fde_index *index = atomic_exchange(&module->fde_index, NULL);
	if (index)
		unmap_memory(index, index->mapped_bytes);
}

void module_table_set_loaded(struct module_table *table, struct module *module, bool loaded)
{
	if (!loaded)
		free_index(module);
	table->slots->starts[(module->id - 1) % MODULE_SLOTS] = loaded ? module->start : 0;
}

bool module_table_is_loaded(const struct module_table *table, const struct module *module)
{
	return table->slots->starts[(module->id - 1) % MODULE_SLOTS];
}

void module_table_free(struct module_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		free_index(module_table_at(table, i));
	for (size_t i = 0; i < table->count; i += MODULE_CHUNK)
		unmap_memory(module_table_at(table, i), MODULE_CHUNK * sizeof(struct module));
	unmap_memory(table->slots, sizeof *table->slots);
	*table = (struct module_table){0};
}
