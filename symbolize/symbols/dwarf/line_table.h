/*
 * The header of a unit's line program. libdw sorts all rows into one table, which is slow and mixes
 * the rows of discarded functions with those of live ones.
 */
#pragma once
#include "symbols/dwarf/dwarf_unit.h"

struct source_file {
	const char *name;
	uint64_t folder;
	const char *path; /* joined on first use */
};

typedef VECTOR(struct source_file) source_file_list;

struct line_table {
	struct byte_span program, operand_counts;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	source_file_list folders, files; /* folder 0 is where the unit was compiled */
};

/* Leaves the table empty if the unit has none or it is damaged. */
void line_table_open(struct line_table *table, const struct dwarf_unit *unit);
void line_table_close(struct line_table *table);

/* The path of the file with this number, allocated from pool; NULL if there is no such file. */
const char *line_table_path(struct line_table *table, uint64_t number, struct pool *pool);
