#include "self/own_modules.h"

#include "base/lock.h"
#include "base/sys.h"
#include "base/text.h"
#include "self/module_files.h"
#include "self/objects.h"

static struct lock lock;
static atomic_int unloading, holding_off;
static _Atomic uint64_t last_unload_ns;

/* libc unloads some objects without calling dlclose, and another may come to the same place. */
static uint64_t fingerprint_of(const struct module *module, const struct object *object)
{
	uint64_t hash =
		hash_name(hash_pair(object->end, (uint64_t)object->map->l_ld), object->map->l_name);
	if (module->build_id_size && module->build_id_addr - object->start < SMALL_PAGE - 8)
		hash = hash_mix(hash, *(const uint32_t *)module->build_id_addr |
					      (uint64_t)((const uint32_t *)module->build_id_addr)[1]
						      << 32);
	return hash;
}

static bool still_is(const struct module *module, const struct object *object)
{
	return module->handle == object->map && module->start == object->start &&
	       module->fingerprint == fingerprint_of(module, object);
}

static struct module *add(struct target *target, uint64_t runtime_addr, const struct object *object)
{
	struct module_table *table = &target->modules;
	struct elf_image image;
	/* Data beyond a gap lies outside its module's range. */
	struct module *module =
		module_table_find(table, runtime_addr) ?: module_table_find(table, object->start);
	if (module && (module->permanent || still_is(module, object)))
		return module;
	if (module)
		module_table_set_loaded(table, module, false);
	if (!objects_image(object->map, object->start, &image) ||
	    !(module = module_table_add(table)))
		return NULL;
	module_identify(module, &target->roots, object->map, &image);
	module->fingerprint = fingerprint_of(module, object);
	module_table_set_loaded(table, module, true);
	return module;
}

/* Keeps dlclose from starting, and tells whether what is loaded now was loaded at time_ns. */
static bool hold_off_unloads(struct module_view *view)
{
	if (view->holds_off_unloads)
		return true;
	if (unloading)
		return false;
	holding_off++;
	view->holds_off_unloads = !unloading && (!view->time_ns || view->time_ns > last_unload_ns);
	if (!view->holds_off_unloads)
		holding_off--;
	return view->holds_off_unloads;
}

struct module *own_modules_find(struct module_view *view, uint64_t runtime_addr, bool is_live)
{
	struct object object;
	struct module *module = module_table_find(&view->target->modules, runtime_addr);
	if (module && module->permanent)
		return module;
	bool is_safe = hold_off_unloads(view);
	if ((view->unsure = !is_safe && !is_live))
		return NULL;
	bool found = objects_find(runtime_addr, is_safe && !view->refreshed, &object);
	view->refreshed |= is_safe;
	if (!found)
		return NULL;
	if (module && still_is(module, &object))
		return module;
	module = NULL;
	if (lock_wait(&lock)) {
		module = add(view->target, runtime_addr, &object);
		lock_release(&lock);
	}
	view->unsure = !module;
	return module;
}

bool own_modules_pin(struct target *target, const struct module *module)
{
	struct module_view view = {.target = target};
	struct object object;
	if (hold_off_unloads(&view) &&
	    (module->permanent ||
	     (module_table_is_loaded(&target->modules, module) &&
	      objects_find(module->start, true, &object) && still_is(module, &object))))
		return true;
	modules_close_view(&view);
	return false;
}

void own_modules_allow_unloads(struct target *target)
{
	(void)target;
	holding_off--;
}

static void add_map(void *target, const struct link_map *map)
{
	struct module_view view = {.target = target};
	modules_find(&view, (uint64_t)map->l_ld, false);
	modules_close_view(&view);
}

void modules_add_all(struct target *target)
{
	objects_visit(add_map, target);
}

void modules_begin_unload(void)
{
	unloading++;
	for (int i = 0; holding_off && i < 20000; i++)
		sleep_ns(50000);
}

void modules_end_unload(void)
{
	last_unload_ns = clock_ns(CLOCK_MONOTONIC);
	if (unloading > 0)
		unloading--;
}

void modules_sweep(struct target *target, void (*gone)(const struct module *module))
{
	struct object object;
	bool first = true;
	struct module *module;
	for (size_t i = 0; (module = modules_at(target, i)); i++) {
		if (module->permanent || !module_table_is_loaded(&target->modules, module))
			continue;
		bool found = objects_find(module->start, first, &object);
		first = false;
		if (found && object.map == module->handle)
			continue;
		module_table_set_loaded(&target->modules, module, false);
		gone(module);
	}
}

void modules_after_fork(void)
{
	lock_reset(&lock);
	objects_after_fork();
	unloading = holding_off = 0;
}
