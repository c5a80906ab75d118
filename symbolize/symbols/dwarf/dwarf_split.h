/* Split DWARF: from a skeleton unit to its DIEs in a .dwo file or in the module's .dwp package. */
#pragma once
#include "symbols/dwarf/dwarf_unit.h"

enum { PACKAGE_COLUMNS = 9 }; /* above every DW_SECT_* */

/* Holds one split unit open at a time. Start with all but files zeroed. */
struct split_finder {
	const struct module_files *files;
	bool sought_package;
	struct elf_file *package;
	struct byte_span index;
	struct package_section {
		Elf_Data *data;
		struct byte_span whole;
	} sections[PACKAGE_COLUMNS];
	struct elf_file *dwo;
	struct dwarf_file *dwarf;
};

/* The name of the unit's .dwo file; NULL if the unit is no skeleton. */
const char *split_unit_name(const struct dwarf_unit *unit);

/* Finds the unit with the skeleton's id. *split is valid until the next call. */
bool split_unit_open(struct split_finder *finder, const struct dwarf_unit *skeleton,
		     struct dwarf_unit *split);

void split_finder_close(struct split_finder *finder);
