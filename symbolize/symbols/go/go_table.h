/* The table by which Go 1.18 and later print their own stack traces. Stripping leaves it in. */
#pragma once
#include "symbols/elf/elf_file.h"

struct go_table {
	struct elf_file *file;
	bool is_1_18; /* or 1.19 */
	uint64_t text_start, instruction_size, function_count;
	struct byte_span names, unit_files, file_names, values, functions;
	struct byte_span function_data; /* go:func.*; empty if the file does not tell */
};

/* Returns false if the file has no such table, or it is not certain where its code starts. */
bool go_table_open(struct go_table *table, struct elf_file *file);

/* An elf_addr. The index may be function_count, for the end of the last function. */
static inline uint64_t go_function_start(const struct go_table *table, uint64_t index)
{
	return table->text_start + span_fixed(table->functions, 8 * index, 4);
}

static inline struct byte_span go_function_record(const struct go_table *table, uint64_t index)
{
	return span_from(table->functions, span_fixed(table->functions, 8 * index + 4, 4));
}

static inline const char *go_function_name(const struct go_table *table, struct byte_span record)
{
	return record.size ? span_string(table->names, span_fixed(record, 4, 4)) : NULL;
}

struct go_inlining {
	uint64_t indexes; /* an offset in go_table.values; 0 if nothing was inlined */
	struct byte_span calls;
};

struct go_inlining go_inlining_of(const struct go_table *table, struct byte_span record);

struct go_inlined_call {
	const char *name;     /* NULL if it cannot be read */
	uint64_t code_offset; /* of an instruction that has the call's own file and line */
};

struct go_inlined_call go_inlined_call(const struct go_table *table, struct byte_span calls,
				       uint64_t index);
