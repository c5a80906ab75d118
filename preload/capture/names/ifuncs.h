/*
 * The code that a module's IFUNC resolvers have chosen, which has no symbol in a stripped file. It
 * is read from the slots that the loader filled for IRELATIVE relocations, so no resolver is run.
 */
#pragma once
#include "capture/names/cut_elf.h"
#include "capture/target.h"

/* Fills in cut->ifuncs, after cut_elf_choose. */
void find_ifunc_targets(struct cut_elf *cut, struct elf_source from, struct target *target,
			const struct module *module);
