/* The layouts are those of pcHeader and moduledata in Go's runtime/symtab.go. */
#include "symbols/go/go_table.h"

enum { MODULE_FUNCTION_NAMES = 1, MODULE_TEXT = 22, MODULE_GOFUNC_1_18 = 38, MODULE_GOFUNC = 40 };

static const uint64_t header_1_18 = 0xfffffff0, header_1_20 = 0xfffffff1;

static bool is_header(struct byte_span bytes)
{
	uint64_t start = span_fixed(bytes, 0, 6), instruction_size = span_fixed(bytes, 6, 1);
	return (start == header_1_18 || start == header_1_20) &&
	       (instruction_size == 1 || instruction_size == 4) && span_fixed(bytes, 7, 1) == 8;
}

/* When a C linker makes a PIE, the table is merged into .data.rel.ro. */
static uint64_t find_header(struct elf_file *file)
{
	bool is_go = elf_file_find_section(file, ".go.buildinfo", NULL);
	for (struct elf_section each = {0}; elf_file_next_section(file, &each);) {
		if (!strstr(each.name, ".gopclntab") &&
		    (!is_go || strcmp(each.name, ".data.rel.ro")))
			continue;
		struct byte_span content = elf_section_content(file, &each);
		for (uint64_t offset = 0; offset < content.size; offset += 8)
			if (is_header(span_from(content, offset)))
				return each.header.sh_addr + offset;
	}
	return 0;
}

/* In a PIE a pointer may stand only in its relocation. Finds one by its place or by its value. */
static bool find_relative(struct elf_file *file, uint64_t *elf_addr, uint64_t *value)
{
	uint64_t type = file->machine == EM_X86_64 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE;
	for (struct elf_section each = {0}; elf_file_next_section(file, &each);) {
		Elf_Data *data =
			each.header.sh_type == SHT_RELA ? elf_getdata(each.handle, NULL) : NULL;
		GElf_Rela entry;
		for (int i = 0; gelf_getrela(data, i, &entry); i++) {
			if (entry.r_info != type ||
			    (entry.r_offset != *elf_addr && (uint64_t)entry.r_addend != *value))
				continue;
			*elf_addr = entry.r_offset;
			*value = (uint64_t)entry.r_addend;
			return true;
		}
	}
	return false;
}

static uint64_t pointer_at(struct elf_file *file, uint64_t elf_addr)
{
	uint64_t value = UINT64_MAX;
	return find_relative(file, &elf_addr, &value)
		       ? value
		       : span_fixed(elf_file_bytes_at(file, elf_addr), 0, 8);
}

/* runtime.firstmoduledata starts with pointers to the header and to its table of names. */
static uint64_t find_module_data(struct elf_file *file, uint64_t header, uint64_t names)
{
	uint64_t found = UINT64_MAX;
	if (find_relative(file, &found, &header) &&
	    pointer_at(file, found + 8 * MODULE_FUNCTION_NAMES) == names)
		return found;
	for (struct elf_section each = {0}; elf_file_next_section(file, &each);) {
		if (strcmp(each.name, ".noptrdata") && strcmp(each.name, ".go.module"))
			continue;
		struct byte_span content = elf_section_content(file, &each);
		for (uint64_t offset = 0; offset < content.size; offset += 8)
			if (span_fixed(content, offset, 8) == header &&
			    span_fixed(content, offset + 8 * MODULE_FUNCTION_NAMES, 8) == names)
				return each.header.sh_addr + offset;
	}
	return 0;
}

/* Where nothing else tells: a program that Go linked itself starts in _rt0_ARCH_linux. */
static uint64_t text_start_by_entry(const struct go_table *table)
{
	GElf_Ehdr header;
	if (!gelf_getehdr(table->file->elf, &header))
		return 0;
	for (uint64_t i = 0; i < table->function_count; i++) {
		uint64_t record = span_fixed(table->functions, 8 * i + 4, 4);
		const char *name =
			span_string(table->names, span_fixed(table->functions, record + 4, 4));
		if (!name || (strcmp(name, "_rt0_amd64_linux") && strcmp(name, "_rt0_arm64_linux")))
			continue;
		uint64_t start = header.e_entry - span_fixed(table->functions, 8 * i, 4);
		GElf_Shdr section;
		for (Elf_Scn *each = NULL; (each = elf_nextscn(table->file->elf, each));)
			if (gelf_getshdr(each, &section) && section.sh_flags & SHF_EXECINSTR &&
			    section.sh_addr == start)
				return start;
	}
	return 0;
}

/* The layout is private to Go, so the field is believed only if those before it look right. */
static uint64_t find_function_data(const struct go_table *table, uint64_t module)
{
	uint64_t field =
		module + 8 * (uint64_t)(table->is_1_18 ? MODULE_GOFUNC_1_18 : MODULE_GOFUNC);
	uint64_t types = pointer_at(table->file, field - 24),
		 end = pointer_at(table->file, field - 16);
	uint64_t rodata = pointer_at(table->file, field - 8);
	return rodata && rodata <= types && types < end ? pointer_at(table->file, field) : 0;
}

bool go_table_open(struct go_table *table, struct elf_file *file)
{
	uint64_t header = find_header(file);
	struct byte_span all = elf_file_bytes_at(file, header);
	if (!is_header(all))
		return false;
	*table = (struct go_table){
		.file = file,
		.is_1_18 = span_fixed(all, 0, 4) == header_1_18,
		.instruction_size = span_fixed(all, 6, 1),
		.function_count = span_fixed(all, 8, 8),
		.text_start = pointer_at(file, header + 24),
		.names = span_from(all, span_fixed(all, 32, 8)),
		.unit_files = span_from(all, span_fixed(all, 40, 8)),
		.file_names = span_from(all, span_fixed(all, 48, 8)),
		.values = span_from(all, span_fixed(all, 56, 8)),
		.functions = span_from(all, span_fixed(all, 64, 8)),
	};
	if (table->function_count >= table->functions.size / 8)
		return false;
	uint64_t module = find_module_data(file, header, header + span_fixed(all, 32, 8));
	if (module) {
		table->text_start = pointer_at(file, module + 8 * MODULE_TEXT);
		table->function_data = find_function_data(table, module);
	}
	if (!table->text_start)
		table->text_start = text_start_by_entry(table);
	return table->text_start != 0;
}
