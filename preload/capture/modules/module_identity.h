/* What the log says about a module, and which file it came from. */
#pragma once
#include "capture/modules/modules.h"

/* Fills in all but the id and the fingerprint. */
void module_identify(struct module *module, const struct link_map *map,
		     const struct elf_image *image);

/* Opens the very file that was identified. Call it within with_private_fds. */
int module_open_file(const struct module *module);
