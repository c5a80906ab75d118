#include <elfutils/libdw.h>

#include "symbols/elf/elf_file.h"
#include "symbols/symbols.h"

static bool covers(Dwarf_CFI *table, uint64_t elf_addr)
{
	Dwarf_Frame *frame = NULL;
	bool is_covered = table && !dwarf_cfi_addrframe(table, elf_addr, &frame);
	free(frame);
	return is_covered;
}

bool lacks_unwind_tables(const char *path, uint64_t elf_addr)
{
	struct elf_file *file = elf_file_open(path);
	if (!file)
		return false;
	Dwarf_CFI *eh_frame = dwarf_getcfi_elf(file->elf);
	/* Go has .debug_frame only, unless it is stripped, and takes no such compiler flag. */
	bool lacks = !covers(eh_frame, elf_addr) &&
		     !elf_file_find_section(file, ".note.go.buildid", NULL);
	if (lacks && elf_file_find_section(file, ".debug_frame", NULL)) {
		Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
		lacks = !covers(dwarf_getcfi(dwarf), elf_addr);
		dwarf_end(dwarf);
	}
	dwarf_cfi_end(eh_frame);
	elf_file_close(file);
	return lacks;
}
