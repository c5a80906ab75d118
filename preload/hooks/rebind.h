/*
 * Puts a hook in front of a function after the program has been loaded. Unlike an exported hook it
 * costs nothing where it is not asked for, and works whatever the order in LD_PRELOAD. For
 * start-up only: no other thread may be loading objects.
 */
#pragma once
#include "base/elf_image.h"

struct binding {
	const char *name;
	void *hook;
	void *original; /* this and the rest are set by binding_find */
	const struct link_map *definer;
	const Elf64_Sym *symbol;
	bool is_chosen;	      /* whether rebind should hook it */
	bool hides_own_calls; /* whether the definer's calls to it should bypass the hook */
};

/* Finds the definition that the loader prefers. Returns false if there is none. */
bool binding_find(struct binding *binding);

/*
 * Changes the references that loaded objects hold, and the definer's symbol, from which the loader
 * makes all later ones. Returns 0 or -errno; the hooks may then get some of the calls.
 */
long rebind(const struct binding *bindings, size_t count);
