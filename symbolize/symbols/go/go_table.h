/* The table by which Go 1.18 and later print their own stack traces. Stripping leaves it in. */
#pragma once
#include "symbols/elf/elf_file.h"

struct go_table {
	struct elf_file *file;
	bool is_1_18; /* or 1.19 */
	uint64_t text_start, instruction_size, function_count;
	struct byte_span names, unit_files, file_names, values, functions;
	uint64_t function_data; /* the elf_addr of go:func.*; 0 if the file does not tell */
};

/* Returns false if the file has no such table, or it is not certain where its code starts. */
bool go_table_open(struct go_table *table, struct elf_file *file);
