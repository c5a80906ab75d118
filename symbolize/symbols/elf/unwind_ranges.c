#include "symbols/elf/unwind_ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct frame_table {
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t elf_addr;
	/* Of the CIE read last, which most FDEs share. */
	Dwarf_Off cie_offset;
	uint8_t encoding;
	bool is_signal_return;
};

static uint64_t scan_encoded(struct scanner *in, const struct frame_table *table, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return scan_fixed(in, table->ident[EI_CLASS] == ELFCLASS64 ? 8 : 4);
	case DW_EH_PE_udata4:
		return scan_fixed(in, 4);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)scan_fixed(in, 4);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return scan_fixed(in, 8);
	default:
		scanner_fail(in);
		return 0;
	}
}

static bool read_cie(struct frame_table *table, Dwarf_Off offset)
{
	if (offset == table->cie_offset)
		return true;
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	if (dwarf_next_cfi(table->ident, table->data, true, offset, &next, &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return false;
	const Dwarf_CIE *cie = &entry.cie;
	struct scanner in = scanner_at(
		(struct byte_span){cie->augmentation_data, cie->augmentation_data_size}, 0);
	table->encoding = DW_EH_PE_absptr;
	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			table->encoding = (uint8_t)scan_fixed(&in, 1);
		else if (*letter == 'L')
			scan_fixed(&in, 1);
		else if (*letter == 'P')
			scan_encoded(&in, table, (uint8_t)scan_fixed(&in, 1));
	}
	table->is_signal_return = strchr(cie->augmentation, 'S');
	table->cie_offset = offset;
	return true;
}

static bool read_fde(struct frame_table *table, const Dwarf_FDE *fde, struct code_range *range)
{
	if (!read_cie(table, fde->CIE_pointer))
		return false;
	struct scanner in = {.at = fde->start, .end = fde->end};
	uint64_t start = scan_encoded(&in, table, table->encoding);
	uint64_t size = scan_encoded(&in, table, table->encoding);
	uint8_t base = table->encoding & 0xf0;
	if (base == DW_EH_PE_pcrel)
		start += table->elf_addr + (uint64_t)(fde->start - (uint8_t *)table->data->d_buf);
	*range = (struct code_range){
		.kind = CODE_UNNAMED,
		.start = start,
		.size = size,
		.is_signal_return = table->is_signal_return,
	};
	return !in.failed && start && (base == DW_EH_PE_pcrel || base == DW_EH_PE_absptr);
}

void unwind_ranges_visit(const struct module_files *files,
			 void (*visit)(const struct code_range *range, void *context),
			 void *context)
{
	struct elf_section section;
	struct elf_file *file = module_files_with(files, ".eh_frame", &section);
	if (!file || !elf_section_content(file, &section).size)
		return;
	struct frame_table table = {
		.ident = (const unsigned char *)elf_getident(file->elf, NULL),
		.data = elf_getdata(section.handle, NULL),
		.elf_addr = section.header.sh_addr,
		.cie_offset = (Dwarf_Off)-1,
	};
	for (Dwarf_Off offset = 0, next; offset < table.data->d_size; offset = next) {
		Dwarf_CFI_Entry entry;
		next = offset;
		int result = dwarf_next_cfi(table.ident, table.data, true, offset, &next, &entry);
		if (result > 0 || next <= offset)
			break;
		struct code_range range;
		if (!result && !dwarf_cfi_cie_p(&entry) && read_fde(&table, &entry.fde, &range))
			visit(&range, context);
	}
}

static void cover_with_fde(const struct code_range *range, void *context)
{
	struct batch *batch = context;
	struct slice slice =
		batch_slice(batch, batch_whole(batch), range->start, range->start + range->size);
	for (size_t i = slice.first; i < slice.end; i++)
		if (batch->infos[i].code.kind == CODE_UNKNOWN)
			batch->infos[i].code = *range;
}

void group_by_unwind_ranges(struct batch *batch, const struct module_files *files)
{
	unwind_ranges_visit(files, cover_with_fde, batch);
}
