/* For a module of our own process whose file is out of reach: the names that the loader has mapped.
 */
#pragma once
#include "capture/modules/module.h"
#include "capture/names/cut_elf.h"

/* Plans a file of its exported symbols and its CFI, whose source is our memory from address 0. */
bool mapped_names_plan(struct cut_elf *cut, const struct module *module);
