/* Finds what a module of any target exports, which even a stripped one still says. */
#pragma once
#include "capture/target.h"

/* The runtime_addr of the function or variable, or 0. */
uint64_t module_export(struct target *target, const struct module *module, const char *name);

/* Likewise, with its size. */
uint64_t module_export_sized(struct target *target, const struct module *module, const char *name,
			     uint64_t *size);
