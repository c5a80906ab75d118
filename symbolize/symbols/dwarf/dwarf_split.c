#include "symbols/dwarf/dwarf_split.h"

#include <dwarf.h>

enum { INDEX_HEADER_SIZE = 16 };

static const char *string_property(const struct dwarf_unit *unit, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die die = unit->die;
	return dwarf_formstring(dwarf_attr(&die, name, &attribute));
}

const char *split_unit_name(const struct dwarf_unit *unit)
{
	return string_property(unit, unit->version >= 5 ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
}

static uint64_t unit_id(const struct dwarf_unit *unit)
{
	uint64_t id = 0;
	if (unit->version < 5)
		return dwarf_unit_property(unit, DW_AT_GNU_dwo_id);
	dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

static void close_unit(struct split_finder *finder)
{
	dwarf_file_close(finder->dwarf);
	elf_file_close(finder->dwo);
	finder->dwarf = NULL;
	finder->dwo = NULL;
}

static bool find_unit(struct split_finder *finder, struct elf_file *file,
		      const struct dwarf_unit *skeleton, struct dwarf_unit *split)
{
	finder->dwarf = file ? dwarf_file_open(file) : NULL;
	Dwarf_Die die;
	for (Dwarf_CU *each = NULL;
	     finder->dwarf &&
	     !dwarf_get_units(finder->dwarf->dwarf, each, &each, NULL, NULL, &die, NULL);)
		if (die.addr && dwarf_unit_open(split, finder->dwarf, &die) &&
		    unit_id(split) == unit_id(skeleton))
			return true;
	close_unit(finder);
	return false;
}

static void adopt_package(struct split_finder *finder, const char *path)
{
	static const char *const names[PACKAGE_COLUMNS] = {
		[DW_SECT_INFO] = ".debug_info.dwo",
		[DW_SECT_ABBREV] = ".debug_abbrev.dwo",
		[DW_SECT_STR_OFFSETS] = ".debug_str_offsets.dwo",
		[DW_SECT_RNGLISTS] = ".debug_rnglists.dwo",
	};
	if (finder->package || !(finder->package = elf_file_open(path)))
		return;
	finder->index = elf_file_content(finder->package, ".debug_cu_index");
	for (size_t i = 0; i < PACKAGE_COLUMNS; i++) {
		struct elf_section section;
		if (!names[i] || !elf_file_find_section(finder->package, names[i], &section))
			continue;
		finder->sections[i].whole = elf_section_content(finder->package, &section);
		finder->sections[i].data = elf_getdata(section.handle, NULL);
	}
}

static void seek_package(struct split_finder *finder)
{
	const struct module_files *files = finder->files;
	AUTO_FREE char *name = xformat("%s.dwp", files->module->path);
	AUTO_FREE char *beside = xformat("%s.dwp", files->dwarf->path);
	adopt_package(finder, beside);
	path_list paths = candidate_paths(files->search_paths, files->dwarf->path, name);
	for (size_t i = 0; i < paths.count; i++)
		adopt_package(finder, paths.at[i]);
	path_list_free(&paths);
	finder->sought_package = true;
}

/* The unit's row in the package's tables, from 1; 0 if it has none. */
static uint64_t package_row(struct byte_span index, uint64_t id)
{
	uint64_t slots = span_fixed(index, 12, 4), mask = slots - 1;
	uint64_t slot = id & mask, step = ((id >> 32) & mask) | 1;
	for (uint64_t tries = 0; tries < slots; tries++, slot = (slot + step) & mask) {
		uint64_t row = span_fixed(index, INDEX_HEADER_SIZE + 8 * slots + 4 * slot, 4);
		if (!row || span_fixed(index, INDEX_HEADER_SIZE + 8 * slot, 8) == id)
			return row;
	}
	return 0;
}

/* Narrows each section to one unit's part, so that libdw takes the package for a .dwo file. */
static bool narrow_package(struct split_finder *finder, uint64_t id)
{
	struct byte_span index = finder->index;
	uint64_t row = package_row(index, id), columns = span_fixed(index, 4, 4);
	uint64_t table = INDEX_HEADER_SIZE + 12 * span_fixed(index, 12, 4);
	uint64_t units = span_fixed(index, 8, 4);
	if (!row || columns > PACKAGE_COLUMNS)
		return false;
	for (uint64_t column = 0; column < columns; column++) {
		uint64_t kind = span_fixed(index, table + 4 * column, 4);
		if (kind >= PACKAGE_COLUMNS || !finder->sections[kind].data)
			continue;
		struct package_section *section = &finder->sections[kind];
		uint64_t cell = table + 4 * (row * columns + column);
		struct scanner in = scanner_at(section->whole, span_fixed(index, cell, 4));
		struct byte_span part =
			scan_span(&in, span_fixed(index, cell + 4 * units * columns, 4));
		if (in.failed)
			return false;
		section->data->d_buf = (void *)part.data;
		section->data->d_size = part.size;
	}
	return true;
}

static bool find_in_dwo(struct split_finder *finder, const struct dwarf_unit *skeleton,
			struct dwarf_unit *split)
{
	const char *name = split_unit_name(skeleton);
	const char *folder = string_property(skeleton, DW_AT_comp_dir);
	AUTO_FREE char *path =
		folder && *name != '/' ? xformat("%s/%s", folder, name) : xstrdup(name);
	path_list paths =
		candidate_paths(finder->files->search_paths, finder->files->dwarf->path, path);
	bool found = false;
	for (size_t i = 0; i < paths.count && !found; i++) {
		finder->dwo = elf_file_open(paths.at[i]);
		found = find_unit(finder, finder->dwo, skeleton, split);
	}
	path_list_free(&paths);
	return found;
}

bool split_unit_open(struct split_finder *finder, const struct dwarf_unit *skeleton,
		     struct dwarf_unit *split)
{
	close_unit(finder);
	if (!finder->sought_package)
		seek_package(finder);
	bool is_packaged = narrow_package(finder, unit_id(skeleton)) &&
			   find_unit(finder, finder->package, skeleton, split);
	if (!is_packaged && !find_in_dwo(finder, skeleton, split))
		return false;
	split->addresses = skeleton->addresses;
	split->base_address = skeleton->base_address;
	if (split->version >= 5)
		split->range_table = split->offset_size == 4 ? 12 : 20; /* right after the header */
	else
		split->range_lists =
			span_from(skeleton->range_lists,
				  dwarf_unit_property(skeleton, DW_AT_GNU_ranges_base));
	return true;
}

void split_finder_close(struct split_finder *finder)
{
	close_unit(finder);
	elf_file_close(finder->package);
}
