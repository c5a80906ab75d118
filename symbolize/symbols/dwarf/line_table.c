#include "symbols/dwarf/line_table.h"

#include <dwarf.h>
#include <limits.h>

struct header {
	struct scanner in;
	const struct dwarf_file *file;
	size_t offset_size;
};

/* Reads a field of a version 5 entry into *text or *number. */
static void scan_field(struct header *header, uint64_t form, const char **text, uint64_t *number)
{
	struct scanner *in = &header->in;
	const struct dwarf_file *file = header->file;
	switch (form) {
	case DW_FORM_string:
		*text = scan_string(in);
		break;
	case DW_FORM_line_strp:
		*text = span_string(file->sections.line_str, scan_fixed(in, header->offset_size));
		break;
	case DW_FORM_strp:
		*text = span_string(file->sections.str, scan_fixed(in, header->offset_size));
		break;
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		*number = scan_fixed(in, header->offset_size);
		*text = file->shared ? span_string(file->shared->sections.str, *number) : NULL;
		break;
	case DW_FORM_udata:
		*number = scan_uleb(in);
		break;
	case DW_FORM_data1:
	case DW_FORM_data2:
		*number = scan_fixed(in, form == DW_FORM_data1 ? 1 : 2);
		break;
	case DW_FORM_data4:
	case DW_FORM_data8:
		*number = scan_fixed(in, form == DW_FORM_data4 ? 4 : 8);
		break;
	case DW_FORM_data16:
		scan_span(in, 16);
		break;
	case DW_FORM_block:
		scan_span(in, scan_uleb(in));
		break;
	default:
		scanner_fail(in);
	}
}

static void read_v5_entries(struct header *header, source_file_list *list)
{
	struct scanner *in = &header->in;
	uint64_t field_count = scan_fixed(in, 1);
	const struct scanner formats = *in;
	for (uint64_t i = 0; i < 2 * field_count; i++)
		scan_uleb(in);
	for (uint64_t left = scan_uleb(in); left && field_count && !in->failed; left--) {
		struct source_file entry = {0};
		struct scanner format = formats;
		for (uint64_t i = 0; i < field_count; i++) {
			uint64_t content = scan_uleb(&format), number = 0;
			const char *text = NULL;
			scan_field(header, scan_uleb(&format), &text, &number);
			if (content == DW_LNCT_path)
				entry.name = text;
			else if (content == DW_LNCT_directory_index)
				entry.folder = number;
		}
		*vector_add(list) = entry;
	}
}

static void read_v4_entries(struct scanner *in, struct line_table *table, const char *comp_dir)
{
	*vector_add(&table->folders) = (struct source_file){.name = comp_dir};
	for (const char *name; (name = scan_string(in)) && *name;)
		*vector_add(&table->folders) = (struct source_file){.name = name};
	*vector_add(&table->files) = (struct source_file){0};
	for (const char *name; (name = scan_string(in)) && *name;) {
		*vector_add(&table->files) =
			(struct source_file){.name = name, .folder = scan_uleb(in)};
		scan_uleb(in); /* date */
		scan_uleb(in); /* size */
	}
}

void line_table_open(struct line_table *table, const struct dwarf_unit *unit)
{
	*table = (struct line_table){0};
	Dwarf_Die die = unit->die;
	if (!dwarf_hasattr(&die, DW_AT_stmt_list))
		return;
	struct header header = {.file = unit->file, .offset_size = 4};
	struct scanner whole =
		scanner_at(unit->file->sections.line, dwarf_unit_property(unit, DW_AT_stmt_list));
	uint64_t length = scan_fixed(&whole, 4);
	if (length == UINT32_MAX)
		length = scan_fixed(&whole, header.offset_size = 8);
	whole = scanner_at(scan_span(&whole, length), 0);
	uint64_t version = scan_fixed(&whole, 2);
	scan_span(&whole, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */

	struct scanner *in = &header.in;
	*in = scanner_at(scan_span(&whole, scan_fixed(&whole, header.offset_size)), 0);
	table->instruction_size = (uint8_t)scan_fixed(in, 1);
	scan_span(in, version >= 4 ? 2 : 1); /* operations per instruction, default_is_stmt */
	table->line_base = (int8_t)scan_fixed(in, 1);
	table->line_range = (uint8_t)scan_fixed(in, 1);
	table->opcode_base = (uint8_t)scan_fixed(in, 1);
	table->operand_counts = scan_span(in, (uint64_t)table->opcode_base - 1);
	if (version >= 5) {
		read_v5_entries(&header, &table->folders);
		read_v5_entries(&header, &table->files);
	} else {
		Dwarf_Attribute comp_dir;
		read_v4_entries(in, table,
				dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &comp_dir)));
	}
	if (in->failed || version < 2 || version > 5 || !table->line_range)
		table->files.count = 0;
	else
		table->program = scan_span(&whole, scanner_left(&whole));
}

void line_table_close(struct line_table *table)
{
	vector_free(&table->folders);
	vector_free(&table->files);
}

/* Puts folder in front of a relative path. */
static const char *below(struct pool *pool, const struct line_table *table, uint64_t folder,
			 const char *path)
{
	const char *name = folder < table->folders.count ? table->folders.at[folder].name : NULL;
	size_t length = name && *path != '/' ? strnlen(name, PATH_MAX) : 0;
	size_t rest = strnlen(path, PATH_MAX);
	char *joined = pool_alloc(pool, length + rest + 2), *end = joined;
	if (length)
		end = mempcpy(end, name, length);
	if (length && end[-1] != '/')
		*end++ = '/';
	*(char *)mempcpy(end, path, rest) = 0;
	return joined;
}

const char *line_table_path(struct line_table *table, uint64_t number, struct pool *pool)
{
	if (number >= table->files.count)
		return NULL;
	struct source_file *file = &table->files.at[number];
	if (file->name && !file->path) {
		file->path = below(pool, table, file->folder, file->name);
		if (file->folder && *file->path != '/')
			file->path = below(pool, table, 0, file->path);
	}
	return file->path;
}
