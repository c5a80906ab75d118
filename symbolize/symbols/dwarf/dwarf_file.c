#include "symbols/dwarf/dwarf_file.h"

#include <dwarf.h>

#include "symbols/dwarf/dwarf_shared.h"

enum { MAX_ORIGIN_HOPS = 16 };

/* "info" for .debug_info, .zdebug_info and .debug_info.dwo. */
static bool is_debug_section(const char *name, const char *part)
{
	const char *rest = strstr(name, "debug_");
	if (!rest || rest > name + 2 || strncmp(rest += strlen("debug_"), part, strlen(part)))
		return false;
	rest += strlen(part);
	return !*rest || !strcmp(rest, ".dwo");
}

static bool is_needed(const char *name)
{
	static const char *const parts[] = {"info", "abbrev", "str",	  "str_offsets", "line",
					    "addr", "ranges", "rnglists", "line_str"};
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (is_debug_section(name, parts[i]))
			return true;
	return false;
}

/* libdw would inflate every section, and follow a link without checking where it leads. */
static void prepare_sections(struct elf_file *file)
{
	for (struct elf_section each = {0}; elf_file_next_section(file, &each);) {
		bool is_dwarf = !strncmp(each.name, ".debug_", 7) ||
				!strncmp(each.name, ".zdebug_", 8) ||
				!strcmp(each.name, ".gnu_debugaltlink");
		bool has_locations = is_debug_section(each.name, "loc") ||
				     is_debug_section(each.name, "loclists");
		if (is_needed(each.name) || (has_locations && file->wants_locations))
			elf_section_content(file, &each);
		else if (is_dwarf)
			elf_section_hide(&each);
	}
}

static struct byte_span content_of(struct elf_file *file, const char *part)
{
	for (struct elf_section each = {0}; elf_file_next_section(file, &each);)
		if (is_debug_section(each.name, part))
			return elf_section_content(file, &each);
	return (struct byte_span){0};
}

/* libdw before 0.189 hands out a string that runs off the end of its section. */
static void hide_unterminated_strings(struct elf_file *file)
{
	for (struct elf_section each = {0}; elf_file_next_section(file, &each);) {
		if (each.name[1] == 'z' || (!is_debug_section(each.name, "str") &&
					    !is_debug_section(each.name, "line_str")))
			continue;
		struct byte_span strings = elf_section_content(file, &each);
		if (strings.size && strings.data[strings.size - 1])
			elf_section_hide(&each);
	}
}

struct dwarf_file *dwarf_file_open(struct elf_file *file)
{
	prepare_sections(file);
	hide_unterminated_strings(file);
	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!dwarf)
		return NULL;
	struct dwarf_file *opened = xcalloc(1, sizeof *opened);
	opened->dwarf = dwarf;
	opened->sections = (struct dwarf_sections){
		.info = content_of(file, "info"),
		.line = content_of(file, "line"),
		.str = content_of(file, "str"),
		.line_str = content_of(file, "line_str"),
		.addr = content_of(file, "addr"),
		.ranges = content_of(file, "ranges"),
		.rnglists = content_of(file, "rnglists"),
	};
	return opened;
}

struct dwarf_file *dwarf_file_open_module(const struct module_files *files)
{
	const char *shared_name = NULL;
	struct elf_file *shared_elf = find_shared_dwarf(files, &shared_name);
	struct dwarf_file *file = dwarf_file_open(files->dwarf);
	if (!file) {
		elf_file_close(shared_elf);
		return NULL;
	}
	file->shared_elf = shared_elf;
	file->shared = shared_elf ? dwarf_file_open(shared_elf) : NULL;
	if (file->shared)
		dwarf_setalt(file->dwarf, file->shared->dwarf);
	else
		file->missing_shared = shared_name;
	return file;
}

void dwarf_file_close(struct dwarf_file *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	dwarf_file_close(file->shared);
	elf_file_close(file->shared_elf);
	free(file);
}

struct die_names {
	Dwarf_Attribute linkage_name, name, origin;
};

static int note_name_attribute(Dwarf_Attribute *attribute, void *context)
{
	struct die_names *names = context;
	switch (attribute->code) {
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		names->linkage_name = *attribute;
		break;
	case DW_AT_name:
		names->name = *attribute;
		break;
	case DW_AT_abstract_origin:
	case DW_AT_specification:
		names->origin = *attribute;
		break;
	}
	return DWARF_CB_OK;
}

/* libdw 0.188 looks for the target of DW_FORM_ref_sup4 in the wrong file. */
static bool resolve_reference(const struct dwarf_file *file, Dwarf_Attribute *reference,
			      Dwarf_Die *target)
{
	if (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8)
		return dwarf_formref_die(reference, target);
	uint64_t offset =
		span_fixed(file->sections.info,
			   (uintptr_t)reference->valp - (uintptr_t)file->sections.info.data,
			   reference->form == DW_FORM_ref_sup4 ? 4 : 8);
	return file->shared && dwarf_offdie(file->shared->dwarf, offset, target);
}

const char *dwarf_function_symbol(const struct dwarf_file *file, Dwarf_Die *die)
{
	const char *name = NULL;
	Dwarf_Die each = *die;
	for (int hops = 0; hops < MAX_ORIGIN_HOPS; hops++) {
		struct die_names names = {0};
		if (dwarf_getattrs(&each, note_name_attribute, &names, 0) != 1)
			break;
		if (names.linkage_name.code) {
			name = dwarf_formstring(&names.linkage_name);
			break;
		}
		if (!name && names.name.code)
			name = dwarf_formstring(&names.name);
		if (!names.origin.code || !resolve_reference(file, &names.origin, &each))
			break;
	}
	return name && *name ? name : NULL;
}
