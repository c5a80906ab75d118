/* The layouts are those of _func and inlinedCall in Go's runtime. */
#include "symbols/go/go_names.h"

#include "symbols/go/go_table.h"

/* Offsets in a function's record. */
enum {
	NAME = 4,
	STACK_VALUES = 16,
	FILE_VALUES = 20,
	LINE_VALUES = 24,
	TABLE_COUNT = 28,
	UNIT = 32
};

enum { INLINE_INDEX_TABLE = 2, INLINE_TREE_DATA = 3, MAX_INLINE_DEPTH = 256 };

struct function {
	struct batch *batch;
	const struct go_table *table;
	struct byte_span record;
	const char *name;
	uint64_t start;
	uint64_t inline_indexes; /* an offset in table->values; 0 if nothing was inlined */
	struct byte_span inline_tree;
};

static uint64_t field(const struct function *function, uint64_t offset)
{
	return span_fixed(function->record, offset, 4);
}

/* The value at code_offset in a table of changes; -1 if there is none. */
static int64_t value_at(const struct function *function, uint64_t values, uint64_t code_offset)
{
	struct scanner in = scanner_at(function->table->values, values);
	uint32_t value = UINT32_MAX;
	for (uint64_t end = 0; values && !in.failed && batch_spend(function->batch, 1);) {
		uint64_t change = scan_uleb(&in);
		if (!change && end)
			break;
		value += (uint32_t)(change & 1 ? ~(change >> 1) : change >> 1);
		end += scan_uleb(&in) * function->table->instruction_size;
		if (code_offset < end)
			return (int32_t)value;
	}
	return -1;
}

static void find_place(const struct function *function, uint64_t code_offset, const char **file,
		       uint32_t *line)
{
	const struct go_table *table = function->table;
	int64_t file_number = value_at(function, field(function, FILE_VALUES), code_offset);
	int64_t line_number = value_at(function, field(function, LINE_VALUES), code_offset);
	if (file_number < 0 || line_number < 0)
		return;
	uint64_t entry = 4 * (field(function, UNIT) + (uint64_t)file_number);
	const char *path = span_string(table->file_names, span_fixed(table->unit_files, entry, 4));
	if (!path)
		return;
	*file = pool_string(function->batch->results, path, strlen(path));
	*line = (uint32_t)line_number;
}

static void find_inline_tree(struct function *function)
{
	const struct go_table *table = function->table;
	uint64_t size = table->is_1_18 ? 40 : 44, table_count = field(function, TABLE_COUNT);
	if (table_count > INLINE_INDEX_TABLE)
		function->inline_indexes = field(function, size + 4 * INLINE_INDEX_TABLE);
	uint64_t tree = field(function, size + 4 * (table_count + INLINE_TREE_DATA));
	if (function->inline_indexes && table->function_data && tree != UINT32_MAX &&
	    span_fixed(function->record, size - 1, 1) > INLINE_TREE_DATA)
		function->inline_tree = elf_file_bytes_at(table->file, table->function_data + tree);
}

/* NULL if the code was inlined and it cannot be told from where. */
static struct scope *scope_at(const struct function *function, uint64_t code_offset, int depth)
{
	struct scope *scope = pool_alloc(&function->batch->scratch, sizeof *scope);
	*scope = (struct scope){.symbol = function->name, .depth = 1};
	int64_t index = value_at(function, function->inline_indexes, code_offset);
	if (index < 0)
		return scope;
	bool is_1_18 = function->table->is_1_18;
	struct scanner call = scanner_at(
		function->inline_tree, (uint64_t)index * (is_1_18 ? 20 : 16) + (is_1_18 ? 12 : 4));
	scope->symbol = span_string(function->table->names, scan_fixed(&call, 4));
	uint64_t call_offset = scan_fixed(&call, 4);
	if (call.failed || !scope->symbol || depth == MAX_INLINE_DEPTH ||
	    !(scope->outer = scope_at(function, call_offset, depth + 1)))
		return NULL;
	scope->depth += scope->outer->depth;
	find_place(function, call_offset, &scope->call_file, &scope->call_line);
	return scope;
}

static void name_function(struct function *function, struct slice slice, uint64_t size,
			  bool with_lines)
{
	struct batch *batch = function->batch;
	if (with_lines)
		find_inline_tree(function);
	for (size_t i = slice.first; i < slice.end; i++) {
		struct finding *finding = &batch->findings[i];
		uint64_t code_offset = batch->elf_addrs[i] - function->start;
		/* C code and padding between Go functions lie in a range, but not in its tables. */
		if (finding->scope ||
		    value_at(function, field(function, STACK_VALUES), code_offset) < 0)
			continue;
		if (!finding->code.symbol)
			finding->code = (struct code_range){CODE_SYMBOL, function->name,
							    function->start, .size = size};
		if (with_lines && (finding->scope = scope_at(function, code_offset, 0)))
			find_place(function, code_offset, &finding->file, &finding->line);
	}
}

void name_by_go_table(struct batch *batch, const struct module_files *files)
{
	struct go_table table;
	bool found = false;
	for (size_t i = 0; i < files->all.count && !found; i++)
		found = go_table_open(&table, files->all.at[i]);
	for (uint64_t i = 0; found && i < table.function_count; i++) {
		uint64_t start = table.text_start + span_fixed(table.functions, 8 * i, 4);
		uint64_t end = table.text_start + span_fixed(table.functions, 8 * i + 8, 4);
		struct slice slice = batch_slice(batch, batch_whole(batch), start, end);
		if (!slice.end)
			continue;
		struct function function = {batch, &table, .start = start};
		function.record =
			span_from(table.functions, span_fixed(table.functions, 8 * i + 4, 4));
		function.name = span_string(table.names, field(&function, NAME));
		if (function.record.size && function.name && *function.name)
			name_function(&function, slice, end - start, !files->places->names_only);
	}
}
