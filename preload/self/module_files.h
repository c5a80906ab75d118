/* What the log says about a module of our own process, and which file it came from. */
#pragma once
#include "base/elf_image.h"
#include "capture/target.h"

/* Fills in all but the id and the fingerprint. */
void module_identify(struct module *module, const struct stack_roots *roots,
		     const struct link_map *map, const struct elf_image *image);

/* For struct target_ops. */
int module_open_file(const struct target *target, const struct module *module);
