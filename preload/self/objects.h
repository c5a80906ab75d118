/* Which object the loader has at an address, found without its locks. */
#pragma once
#include "base/elf_image.h"

struct object {
	uint64_t start, end;
	const struct link_map *map;
};

/* Our own entry in the loader's list. */
const struct link_map *objects_own_map(void);

/* The first definition of a function in the objects after ours: like RTLD_NEXT, but signal-safe. */
void *objects_next_function(const char *name);
const struct link_map *objects_next_definer(const char *name);

/* The entry of libc; NULL if it comes before ours. */
const struct link_map *objects_libc(void);

void objects_start(void);

/*
 * On musl and before glibc 2.35 the answer comes from a copy of the loader's list. With
 * may_refresh, which the caller gives once per stack and never during dlclose, that copy is first
 * brought up to date.
 */
bool objects_find(uint64_t runtime_addr, bool may_refresh, struct object *object);

/* Finds an object's program headers. */
bool objects_image(const struct link_map *map, uint64_t start, struct elf_image *image);

/* Whether it can never be unloaded. May err towards no. */
bool objects_is_permanent(const struct link_map *map);

/* Calls visit for each object in the loader's list, guarding against changes to that list. */
void objects_visit(void (*visit)(void *context, const struct link_map *map), void *context);

void objects_after_fork(void);
