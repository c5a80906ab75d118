#include "symbols/go/go_names.h"

#include "symbols/go/go_table.h"

/* Offsets in a function's record, which is _func in Go's runtime. */
enum { STACK_VALUES = 16, FILE_VALUES = 20, LINE_VALUES = 24, UNIT = 32 };

enum { MAX_INLINE_DEPTH = 256 };

struct function {
	struct batch *batch;
	const struct go_table *table;
	struct byte_span record;
	const char *name;
	uint64_t start;
	struct go_inlining inlining;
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
	for (uint64_t end = 0; values && !in.failed && batch_count_steps(function->batch, 1);) {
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

static void find_source_line(const struct function *function, uint64_t code_offset,
			     const char **file, uint32_t *line)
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

/* NULL if the code was inlined and it cannot be told from where. */
static struct scope *scope_at(const struct function *function, uint64_t code_offset, int depth)
{
	struct scope *scope = pool_alloc(&function->batch->scratch, sizeof *scope);
	*scope = (struct scope){.symbol = function->name, .depth = 1};
	int64_t index = value_at(function, function->inlining.indexes, code_offset);
	if (index < 0)
		return scope;
	struct go_inlined_call call =
		go_inlined_call(function->table, function->inlining.calls, (uint64_t)index);
	scope->symbol = call.name;
	if (!call.name || depth == MAX_INLINE_DEPTH ||
	    !(scope->outer = scope_at(function, call.code_offset, depth + 1)))
		return NULL;
	scope->depth += scope->outer->depth;
	find_source_line(function, call.code_offset, &scope->call_file, &scope->call_line);
	return scope;
}

static void name_function(struct function *function, struct slice slice, uint64_t size,
			  bool with_lines)
{
	struct batch *batch = function->batch;
	if (with_lines)
		function->inlining = go_inlining_of(function->table, function->record);
	for (size_t i = slice.first; i < slice.end; i++) {
		struct address_info *info = &batch->infos[i];
		uint64_t code_offset = batch->elf_addrs[i] - function->start;
		/* C code and padding between Go functions lie in a range, but not in its tables. */
		if (info->scope ||
		    value_at(function, field(function, STACK_VALUES), code_offset) < 0)
			continue;
		if (!info->code.symbol)
			info->code = (struct code_range){CODE_SYMBOL, function->name,
							 function->start, .size = size};
		if (with_lines && (info->scope = scope_at(function, code_offset, 0)))
			find_source_line(function, code_offset, &info->file, &info->line);
	}
}

void name_by_go_table(struct batch *batch, const struct module_files *files)
{
	struct go_table table;
	bool found = false;
	for (size_t i = 0; i < files->all.count && !found; i++)
		found = go_table_open(&table, files->all.at[i]);
	for (uint64_t i = 0; found && i < table.function_count; i++) {
		uint64_t start = go_function_start(&table, i),
			 end = go_function_start(&table, i + 1);
		struct slice slice = batch_slice(batch, batch_whole(batch), start, end);
		if (!slice.end)
			continue;
		struct function function = {batch, &table, .start = start};
		function.record = go_function_record(&table, i);
		function.name = go_function_name(&table, function.record);
		if (function.name && *function.name)
			name_function(&function, slice, end - start,
				      !files->search_paths->names_only);
	}
}
