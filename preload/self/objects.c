#include "self/objects.h"

#include <string.h>

#include "base/lock.h"
#include "base/sys.h"
#include "base/text.h"
#include "self/libc.h"
#include "self/process.h"

enum { MAX_OBJECTS = 4096 };

/* The start of glibc's struct dl_find_object, which older headers lack. */
struct found_object {
	uint64_t flags;
	struct object object;
	uint64_t rest[12];
};

static int (*dl_find_object)(uint64_t runtime_addr, struct found_object *found);
static struct lock copy_lock;
static struct object *copy; /* room for MAX_OBJECTS */
static size_t copy_count;
static uint64_t copy_fingerprint;

const struct link_map *objects_own_map(void)
{
	const struct link_map *map = program_map();
	while (map && map->l_ld != _DYNAMIC)
		map = map->l_next;
	return map;
}

const struct link_map *objects_next_definer(const char *name)
{
	const struct link_map *map = objects_own_map();
	while (map && (map = map->l_next) && !elf_function(map->l_ld, map->l_addr, name)) {
	}
	return map;
}

const struct link_map *objects_libc(void)
{
	return objects_next_definer(libc()->marker);
}

static void *find_next(const char *name)
{
	const struct link_map *map = objects_own_map();
	void *function = NULL;
	while (map && !function && (map = map->l_next))
		function = elf_function(map->l_ld, map->l_addr, name);
	return function;
}

void *objects_next_function(const char *name)
{
	char plain[32];
	void *function = find_next(name);
	size_t length = strlen(name);
	if (function || length < 2 || strcmp(name + length - 2, "64"))
		return function;
	/* From 1.2.4, musl has no fopen64 and its kin, and its loader gives fopen instead. */
	FORMAT(plain, "%.*s", (int)length - 2, name);
	return find_next(plain);
}

void objects_start(void)
{
	dl_find_object = objects_next_function("_dl_find_object");
}

static bool holds_dynamic(const struct elf_image *image, const struct link_map *map)
{
	const Elf64_Phdr *dynamic = elf_segment(image, PT_DYNAMIC);
	return dynamic && image->bias + dynamic->p_vaddr == (uint64_t)map->l_ld;
}

bool objects_image(const struct link_map *map, uint64_t start, struct elf_image *image)
{
	*image = (struct elf_image){map->l_addr, process.main_headers, process.main_header_count};
	if (map == program_map() && holds_dynamic(image, map))
		return true;
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)start;
	if (!range_is_readable(header, sizeof *header) || !elf_has_magic(header))
		return false;
	image->headers = (const Elf64_Phdr *)(start + header->e_phoff);
	image->header_count = header->e_phnum;
	return range_is_readable(image->headers, header->e_phnum * sizeof(Elf64_Phdr)) &&
	       holds_dynamic(image, map);
}

/* What dlopen loads is appended to the list, so all up to the loader itself came at the start. */
bool objects_is_permanent(const struct link_map *wanted)
{
	/* A dlopen that is under way may still fail. */
	if (!libc()->unloads && loader_state()->r_state == RT_CONSISTENT)
		return true;
	for (const struct link_map *map = program_map(); map; map = map->l_next)
		if (map == wanted || map->l_addr == loader_state()->r_ldbase)
			return map == wanted;
	return false;
}

void objects_visit(void (*visit)(void *context, const struct link_map *map), void *context)
{
	const struct link_map *map = program_map();
	for (int i = 0; i < MAX_OBJECTS && range_is_readable(map, sizeof *map); i++) {
		visit(context, map);
		map = map->l_next;
	}
}

static void add_to_fingerprint(void *context, const struct link_map *map)
{
	uint64_t *fingerprint = context;
	*fingerprint = hash_mix(hash_mix(*fingerprint, (uint64_t)map), (uint64_t)map->l_ld);
}

static void add_to_copy(void *unused, const struct link_map *map)
{
	(void)unused;
	struct elf_image image;
	struct object object = {UINT64_MAX, 0, map};
	/* gVisor's vDSO is linked for a high address, so its header is not at its bias. */
	if (!objects_image(map, map->l_addr, &image) && !objects_image(map, process.vdso, &image))
		return;
	for (const Elf64_Phdr *at = image.headers; at < image.headers + image.header_count; at++) {
		if (at->p_type != PT_LOAD)
			continue;
		object.start = MIN(object.start, (image.bias + at->p_vaddr) & -process.page_size);
		object.end = MAX(object.end, image.bias + at->p_vaddr + at->p_memsz);
	}
	copy[copy_count++] = object;
}

static void refresh_copy(void)
{
	uint64_t fingerprint = 1;
	objects_visit(add_to_fingerprint, &fingerprint);
	if (fingerprint == copy_fingerprint ||
	    (!copy && !(copy = map_memory(MAX_OBJECTS * sizeof *copy))))
		return;
	copy_fingerprint = fingerprint;
	copy_count = 0;
	objects_visit(add_to_copy, NULL);
}

static bool find_in_copy(uint64_t runtime_addr, bool may_refresh, struct object *object)
{
	bool found = false;
	if (!lock_wait(&copy_lock))
		return false;
	if (may_refresh)
		refresh_copy();
	for (size_t i = 0; i < copy_count && !found; i++)
		if ((found = runtime_addr >= copy[i].start && runtime_addr < copy[i].end))
			*object = copy[i];
	lock_release(&copy_lock);
	return found && range_is_readable(object->map, sizeof *object->map);
}

bool objects_find(uint64_t runtime_addr, bool may_refresh, struct object *object)
{
	struct found_object found;
	if (!dl_find_object)
		return find_in_copy(runtime_addr, may_refresh, object);
	if (dl_find_object(runtime_addr, &found))
		return false;
	*object = found.object;
	return true;
}

void objects_after_fork(void)
{
	if (lock_reset(&copy_lock))
		copy_fingerprint = copy_count = 0;
}
