#include "capture/modules/modules.h"

#include "base/lock.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/modules/module_identity.h"

/* A module's id, less one, is its slot modulo SLOTS. */
enum { SLOTS = 4096, CHUNK = 32 };

static struct lock lock;
LARGE static struct module *chunks[SLOTS / CHUNK];
LARGE static _Atomic uint64_t starts[SLOTS]; /* apart, for a quick search; 0 once unloaded */
static atomic_size_t slot_count;
static atomic_int unloading, holding_off;
static _Atomic uint64_t last_unload_ns;

struct module *modules_at(size_t index)
{
	return index < slot_count ? &chunks[index / CHUNK][index % CHUNK] : NULL;
}

struct module *modules_by_id(uint32_t id)
{
	struct module *module = modules_at((id - 1) % SLOTS);
	return module && module->id == id ? module : NULL;
}

static const struct module_load *load_at(const struct module *module, uint64_t runtime_addr)
{
	for (const struct module_load *load = module->loads;
	     load < module->loads + module->load_count; load++)
		if (runtime_addr - module->bias - load->elf_addr < load->size)
			return load;
	return NULL;
}

bool module_covers(const struct module *module, uint64_t runtime_addr, uint32_t flags)
{
	const struct module_load *load = load_at(module, runtime_addr);
	return load && (load->flags & flags) == flags;
}

bool module_holds(const struct module *module, const void *start, const void *end)
{
	const struct module_load *load = load_at(module, (uint64_t)start);
	return load && load->flags & PF_R && start <= end &&
	       (uint64_t)end - module->bias - load->elf_addr <= load->size;
}

/* libc unloads some objects without calling dlclose, and another may come to the same place. */
static uint64_t fingerprint_of(const struct module *module, const struct object *object)
{
	uint64_t hash = hash_mix(object->end, (uint64_t)object->map->l_ld);
	for (const char *c = object->map->l_name; c && *c; c++)
		hash = hash * 31 + *c;
	if (module->build_id_size && module->build_id_addr - object->start < SMALL_PAGE - 8)
		hash = hash_mix(hash, *(const uint32_t *)module->build_id_addr |
					      (uint64_t)((const uint32_t *)module->build_id_addr)[1]
						      << 32);
	return hash;
}

static struct module *find_known(uint64_t runtime_addr, size_t *slot)
{
	for (size_t i = 0, count = slot_count; i < count; i++) {
		uint64_t start = starts[i];
		if (start && runtime_addr >= start && runtime_addr - start < modules_at(i)->size)
			return modules_at(*slot = i);
	}
	return NULL;
}

static bool still_is(const struct module *module, const struct object *object)
{
	return module->map == object->map && module->start == object->start &&
	       module->fingerprint == fingerprint_of(module, object);
}

/* Reuses a slot as late as possible: a walk in another thread may still hold its module. */
static struct module *take_slot(size_t *slot)
{
	static size_t turn;
	if ((*slot = slot_count) < SLOTS) {
		struct module **chunk = &chunks[*slot / CHUNK];
		if (!*chunk && !(*chunk = map_memory(CHUNK * sizeof **chunk)))
			return NULL;
		(*chunk)[*slot % CHUNK].id = *slot + 1;
		slot_count++;
		return modules_at(*slot);
	}
	for (int tries = 0; tries < SLOTS; tries++) {
		struct module *module = modules_at(*slot = turn++ % SLOTS);
		if (!starts[*slot] && module->id + SLOTS < LOG_MAX_MODULES) {
			*module = (struct module){.id = module->id + SLOTS};
			return module;
		}
	}
	return NULL;
}

static struct module *add(uint64_t runtime_addr, const struct object *object)
{
	struct elf_image image;
	size_t slot;
	/* Data beyond a gap lies outside its module's range. */
	struct module *module = find_known(runtime_addr, &slot) ?: find_known(object->start, &slot);
	if (module && (module->permanent || still_is(module, object)))
		return module;
	if (module)
		starts[slot] = 0;
	if (!objects_image(object->map, object->start, &image) || !(module = take_slot(&slot)))
		return NULL;
	module_identify(module, object->map, &image);
	module->fingerprint = fingerprint_of(module, object);
	starts[slot] = module->start;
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

static struct module *look_up(struct module_view *view, uint64_t runtime_addr, bool is_live)
{
	struct object object;
	size_t slot;
	struct module *module = find_known(runtime_addr, &slot);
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
		module = add(runtime_addr, &object);
		lock_release(&lock);
	}
	view->unsure = !module;
	return module;
}

struct module *modules_find(struct module_view *view, uint64_t runtime_addr, bool is_live)
{
	view->unsure = false;
	for (size_t i = 0; i < COUNT_OF(view->recent) && view->recent[i]; i++)
		if (runtime_addr - view->recent[i]->start < view->recent[i]->size)
			return view->recent[i];
	struct module *module = look_up(view, runtime_addr, is_live);
	if (module)
		view->recent[view->next_recent++ % COUNT_OF(view->recent)] = module;
	return module;
}

void modules_close_view(struct module_view *view)
{
	if (view->holds_off_unloads)
		holding_off--;
}

static void add_map(const struct link_map *map)
{
	struct module_view view = {0};
	modules_find(&view, (uint64_t)map->l_ld, false);
	modules_close_view(&view);
}

void modules_add_all(void)
{
	objects_visit(add_map);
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

void modules_sweep(void (*gone)(const struct module *module))
{
	struct object object;
	bool first = true;
	for (size_t i = 0; i < slot_count; i++) {
		struct module *module = modules_at(i);
		if (module->permanent || !starts[i])
			continue;
		bool found = objects_find(module->start, first, &object);
		first = false;
		if (found && object.map == module->map)
			continue;
		starts[i] = 0;
		gone(module);
	}
}

void modules_after_fork(void)
{
	lock_reset(&lock);
	objects_after_fork();
	unloading = holding_off = 0;
}
