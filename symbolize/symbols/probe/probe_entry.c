/* Goes from a function's address to its DIE, since DWARF may know it by another name. */
#include <dwarf.h>

#include "symbols/probe/probe_internal.h"

/* Every process that probes waits for this, so larger files have only one unit read. */
enum { WHOLE_WALK_BYTES = 2 << 20, MAX_NESTING = 128 };

struct search {
	struct probe_file *file;
	uint64_t elf_addr;
	Dwarf_Die found;
	const char *wanted, *core; /* the function whose inlined copies are counted */
	size_t inlined_count;
};

static Dwarf *dwarf_of(struct probe_file *file)
{
	if (!file->tried_dwarf && file->files.dwarf) {
		file->files.dwarf->wants_locations = true;
		file->dwarf = dwarf_file_open_module(&file->files);
	}
	file->tried_dwarf = true;
	return file->dwarf ? file->dwarf->dwarf : NULL;
}

/* Stops early if visit returns false, and passes that on. */
static bool walk(struct search *search, Dwarf_Die *parent,
		 bool (*visit)(struct search *search, Dwarf_Die *die), unsigned depth)
{
	Dwarf_Die die;
	if (depth == MAX_NESTING || dwarf_child(parent, &die))
		return true;
	do
		if (!visit(search, &die) || !walk(search, &die, visit, depth + 1))
			return false;
	while (!dwarf_siblingof(&die, &die));
	return true;
}

static void walk_units(struct search *search, bool only_at_address,
		       bool (*visit)(struct search *search, Dwarf_Die *die))
{
	Dwarf_Die top, split;
	uint8_t type;
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(search->file->dwarf->dwarf, unit, &unit, NULL, &type, &top, NULL);) {
		if (!top.addr || (only_at_address && dwarf_haspc(&top, search->elf_addr) != 1))
			continue;
		bool is_split = type == DW_UT_skeleton &&
				!dwarf_cu_info(unit, NULL, NULL, NULL, &split, NULL, NULL, NULL) &&
				split.addr;
		if (!walk(search, is_split ? &split : &top, visit, 0))
			return;
	}
}

static bool find_function(struct search *search, Dwarf_Die *die)
{
	if (dwarf_tag(die) != DW_TAG_subprogram || dwarf_haspc(die, search->elf_addr) != 1)
		return true;
	search->found = *die;
	return false;
}

/* GCC shows a function's own second half, once put back, as a call from its declaration. */
static bool is_inlined_own_part(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word call_line = 0, call_column = 0;
	int line = 0, column = 0;
	dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &call_line);
	dwarf_formudata(dwarf_attr(die, DW_AT_call_column, &attribute), &call_column);
	return !dwarf_decl_line(die, &line) && !dwarf_decl_column(die, &column) &&
	       call_line == (Dwarf_Word)line && call_column == (Dwarf_Word)column;
}

static bool count_inlined(struct search *search, Dwarf_Die *die)
{
	if (dwarf_tag(die) != DW_TAG_inlined_subroutine)
		return true;
	const char *symbol = dwarf_function_symbol(search->file->dwarf, die);
	search->inlined_count += symbol && strstr(symbol, search->core) &&
				 probe_name_matches(&search->file->pool, symbol, search->wanted) &&
				 !is_inlined_own_part(die);
	return true;
}

struct error *probe_file_entry(struct probe_file *file, const struct probe_function *function,
			       struct probe_entry *entry)
{
	static const char remedy[] =
		"write $argN or a register, build with -g, or install the debug package";
	struct search search = {.file = file, .elf_addr = function->elf_addr};
	*entry = (struct probe_entry){0};
	if (function->is_ifunc)
		return error_with_remedy("write $argN or a register",
					 "%s is an ifunc, whose code is chosen at run time and has "
					 "no parameters in DWARF",
					 function->name);
	if (!dwarf_of(file))
		return error_with_remedy(remedy, "%s has no DWARF", file->module.path);
	walk_units(&search, true, find_function);
	if (!search.found.addr)
		return error_with_remedy(remedy, "the DWARF of %s does not describe %s",
					 file->module.path, function->name);
	probe_read_parameters(file, function, &search.found, entry);
	search.core = search.wanted = dwarf_function_symbol(file->dwarf, &search.found);
	if (search.wanted && !function->is_part)
		walk_units(&search, file->dwarf->sections.info.size > WHOLE_WALK_BYTES,
			   count_inlined);
	entry->inlined_count = search.inlined_count;
	return NULL;
}

static bool mentions(const struct dwarf_file *dwarf, const char *text)
{
	const struct byte_span *spans[] = {&dwarf->sections.str, &dwarf->sections.info};
	for (size_t i = 0; i < COUNT_OF(spans); i++)
		if (spans[i]->size && memmem(spans[i]->data, spans[i]->size, text, strlen(text)))
			return true;
	return dwarf->shared && mentions(dwarf->shared, text);
}

struct error *probe_file_only_inlined(struct probe_file *file, const char *wanted)
{
	struct search search = {
		.file = file, .wanted = wanted, .core = probe_name_core(&file->pool, wanted)};
	if (dwarf_of(file) && mentions(file->dwarf, search.core))
		walk_units(&search, false, count_inlined);
	if (!search.inlined_count)
		return NULL;
	return error_with_remedy(
		"probe a caller, or build it with __attribute__((noinline)) or -fno-inline",
		"%s exists only inlined, at %zu place%s in %s", wanted, search.inlined_count,
		search.inlined_count == 1 ? "" : "s", basename(file->module.path));
}
