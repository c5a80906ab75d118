/* The layouts are those of pcHeader, moduledata, _func and inlinedCall in Go's runtime. */
#include "symbols/go/go_table.h"

/* Words of moduledata. gofunc is word 38 in Go 1.18, 40 in 1.20 and 43 in 1.27. */
enum { MODULE_FUNCTION_NAMES = 1, MODULE_TEXT = 22, FIRST_GOFUNC = 38, LAST_GOFUNC = 63 };

enum { INLINE_INDEX_TABLE = 2, INLINE_TREE_DATA = 3 };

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

static uint64_t pointer_at(struct elf_file *file, uint64_t elf_addr)
{
	for (struct relative_relocations each = {0}; elf_file_next_relative(file, &each);)
		if (each.elf_addr == elf_addr)
			return each.value;
	return span_fixed(elf_file_bytes_at(file, elf_addr), 0, 8);
}

/* runtime.firstmoduledata starts with pointers to the header and to its table of names. */
static uint64_t find_module_data(struct elf_file *file, uint64_t header, uint64_t names)
{
	for (struct relative_relocations each = {0}; elf_file_next_relative(file, &each);)
		if (each.value == header &&
		    pointer_at(file, each.elf_addr + 8 * MODULE_FUNCTION_NAMES) == names)
			return each.elf_addr;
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
		const char *name = go_function_name(table, go_function_record(table, i));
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

struct go_inlining go_inlining_of(const struct go_table *table, struct byte_span record)
{
	enum { TABLE_COUNT = 28 };
	uint64_t size = table->is_1_18 ? 40 : 44, table_count = span_fixed(record, TABLE_COUNT, 4);
	struct go_inlining inlining = {0};
	if (table_count > INLINE_INDEX_TABLE)
		inlining.indexes = span_fixed(record, size + 4 * INLINE_INDEX_TABLE, 4);
	uint64_t tree = span_fixed(record, size + 4 * (table_count + INLINE_TREE_DATA), 4);
	if (inlining.indexes && tree != UINT32_MAX &&
	    span_fixed(record, size - 1, 1) > INLINE_TREE_DATA)
		inlining.calls = span_from(table->function_data, tree);
	return inlining;
}

struct go_inlined_call go_inlined_call(const struct go_table *table, struct byte_span calls,
				       uint64_t index)
{
	struct scanner in = scanner_at(calls, table->is_1_18 ? 20 * index + 12 : 16 * index + 4);
	uint64_t name = scan_fixed(&in, 4), code_offset = scan_fixed(&in, 4);
	bool starts_name = !name || !span_fixed(table->names, name - 1, 1);
	return (struct go_inlined_call){
		!in.failed && starts_name ? span_string(table->names, name) : NULL, code_offset};
}

/* Whether inlined calls, read through table->function_data, have names and lie in their callers. */
static bool inlined_calls_make_sense(const struct go_table *table)
{
	enum { FUNCTIONS_TO_CHECK = 32 }; /* the runtime alone has hundreds with inlined calls */
	unsigned checked = 0;
	for (uint64_t i = 0; i < table->function_count && checked < FUNCTIONS_TO_CHECK; i++) {
		struct go_inlining inlining = go_inlining_of(table, go_function_record(table, i));
		if (!inlining.indexes)
			continue;
		struct go_inlined_call call = go_inlined_call(table, inlining.calls, 0);
		if (!call.name || call.code_offset >= go_function_start(table, i + 1) -
							      go_function_start(table, i))
			return false;
		/* Zeros would pass for a call of the first function. */
		checked += call.name != (const char *)table->names.data;
	}
	return checked == FUNCTIONS_TO_CHECK;
}

/* The field moves between releases that share a header, so it is found by what it points to. */
static void find_function_data(struct go_table *table, uint64_t module)
{
	for (uint64_t word = FIRST_GOFUNC; word <= LAST_GOFUNC; word++) {
		table->function_data =
			elf_file_bytes_at(table->file, pointer_at(table->file, module + 8 * word));
		if (inlined_calls_make_sense(table))
			return;
	}
	table->function_data = (struct byte_span){0};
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
		find_function_data(table, module);
	}
	if (!table->text_start)
		table->text_start = text_start_by_entry(table);
	return table->text_start != 0;
}
