#include "symbols/dwarf/dwarf_names.h"

#include <dwarf.h>

#include "symbols/dwarf/dwarf_split.h"

static uint64_t lowest_code_address(struct elf_file *file)
{
	uint64_t lowest = UINT64_MAX;
	GElf_Shdr header;
	for (Elf_Scn *each = NULL; (each = elf_nextscn(file->elf, each));)
		if (gelf_getshdr(each, &header) && header.sh_flags & SHF_EXECINSTR &&
		    header.sh_addr < lowest)
			lowest = header.sh_addr;
	return lowest ? lowest : 1;
}

/* Each unit that uses an inline C++ function may claim its one copy. The first is taken. */
static bool claim_for_unit(uint64_t start, uint64_t end, void *context)
{
	struct unit_job *job = context;
	struct batch *batch = job->batch;
	struct slice slice = {0};
	if (start >= job->lowest_code)
		slice = batch_slice(batch, batch_whole(batch), start, end);
	for (size_t i = slice.first; i < slice.end; i++) {
		if (batch->infos[i].unit)
			continue;
		batch->infos[i].unit = job->number;
		slice_include(&job->span, i);
	}
	return batch_count_steps(batch, 1);
}

static void read_unit(struct unit_job *job, struct split_finder *finder,
		      const struct dwarf_unit *unit)
{
	line_table_open(&job->lines, unit);
	if (batch_count_steps(job->batch, job->lines.program.size / 8 + job->lines.files.count))
		find_lines(job);
	const char *split_name = split_unit_name(unit);
	struct dwarf_unit split;
	if (split_name && split_unit_open(finder, unit, &split)) {
		find_scopes(job, &split, true);
	} else {
		find_scopes(job, unit, false);
		if (split_name)
			job->batch->missing_dwarf = split_name;
	}
	line_table_close(&job->lines);
}

void name_by_dwarf(struct batch *batch, const struct module_files *files,
		   const struct dwarf_file *dwarf)
{
	AUTO_FREE struct unit_job *job = xcalloc(1, sizeof *job);
	job->batch = batch;
	job->has_symtab = files->has_symtab;
	job->lowest_code = lowest_code_address(files->dwarf);
	batch->missing_dwarf = dwarf->missing_shared;
	struct split_finder finder = {.files = files};
	/* Every unit is looked at, because clang and Go write no .debug_aranges. */
	Dwarf_Die die;
	for (Dwarf_CU *each = NULL;
	     !dwarf_get_units(dwarf->dwarf, each, &each, NULL, NULL, &die, NULL);) {
		struct dwarf_unit unit;
		struct die_code code;
		if (!die.addr || !read_die_code(&die, &code) ||
		    !dwarf_unit_open(&unit, dwarf, &die))
			continue;
		job->number++;
		job->span = (struct slice){0};
		visit_ranges(&unit, &code, claim_for_unit, job);
		if (job->span.end)
			read_unit(job, &finder, &unit);
	}
	split_finder_close(&finder);
}
