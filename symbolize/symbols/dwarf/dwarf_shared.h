/* The file into which dwz moved the DWARF that several files have in common. */
#pragma once
#include "symbols/locate/module_files.h"

/* Sets *name if files->dwarf refers to one. Returns it only if its id matches the reference. */
struct elf_file *find_shared_dwarf(const struct module_files *files, const char **name);
