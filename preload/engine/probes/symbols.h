/* Finds a function in a loaded file's own symbol tables. */
#pragma once
#include <link.h>

#include "abi/probes.h"

/*
 * Adds the function's addresses to answer. Returns whether psym could tell more: the function has
 * clones, or DWARF beside it that may show where it was inlined.
 */
bool probe_find_symbols(const struct link_map *map, const char *path, const struct probe_spec *spec,
			struct probe_answer *answer);
