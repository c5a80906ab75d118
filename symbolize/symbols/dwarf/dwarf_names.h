/* Lines and inlined calls from DWARF. Only the units that cover wanted addresses are read. */
#pragma once
#include "symbols/batch.h"
#include "symbols/dwarf/line_table.h"

enum { ORIGIN_CACHE_SIZE = 1 << 12 };

/* One unit's share of a batch. */
struct unit_job {
	struct batch *batch;
	uint64_t lowest_code; /* linkers leave the ranges of discarded functions below it */
	bool has_symtab;
	uint32_t number;   /* in info.unit, of the addresses that the unit covers */
	struct slice span; /* from the first of those to the last */
	struct line_table lines;
	struct origin_name {
		const void *die;
		const char *symbol;
	} origins[ORIGIN_CACHE_SIZE];
};

/* batch->infos point into dwarf, so close it after them. */
void name_by_dwarf(struct batch *batch, const struct module_files *files,
		   const struct dwarf_file *dwarf);

/* Runs the unit's line program (line_program.c). */
void find_lines(struct unit_job *job);

/* Walks the unit's DIEs (dwarf_scopes.c). A split unit may be closed afterwards. */
void find_scopes(struct unit_job *job, const struct dwarf_unit *unit, bool is_split);
