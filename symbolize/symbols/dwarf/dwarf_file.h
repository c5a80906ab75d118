/* The DWARF of one ELF file, opened with libdw together with the file that dwz shared it into. */
#pragma once
#include <elfutils/libdw.h>

#include "symbols/locate/module_files.h"

/* The sections that are read without libdw. */
struct dwarf_sections {
	struct byte_span info, line, str, line_str, addr, ranges, rnglists;
};

struct dwarf_file {
	Dwarf *dwarf;
	struct dwarf_sections sections;
	struct elf_file *shared_elf;
	struct dwarf_file *shared;  /* by .gnu_debugaltlink or .debug_sup; NULL if none */
	const char *missing_shared; /* its name, if no matching file was found */
};

/* Opens only the sections that names and lines need. NULL if libdw refuses them. */
struct dwarf_file *dwarf_file_open(struct elf_file *file);

/* The same for files->dwarf, with its shared file. */
struct dwarf_file *dwarf_file_open_module(const struct module_files *files);

/* Leaves the elf_file open. */
void dwarf_file_close(struct dwarf_file *file);

/* The linkage name of a function's DIE or of its origin, else the plain name, else NULL. */
const char *dwarf_function_symbol(const struct dwarf_file *file, Dwarf_Die *die);
