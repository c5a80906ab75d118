#include "export/firefox_tables.h"

#include <elf.h>
#include <string.h>

#include "base/intern.h"
#include "export/json_text.h"

enum category { CATEGORY_OTHER, CATEGORY_USER, CATEGORY_JIT, CATEGORY_SYSTEM, CATEGORY_WAITING };

enum { RESOURCE_LIBRARY = 1, GUID_SIZE = 16 };

struct tables {
	struct json *json;
	const struct profile *profile;
	struct string_pool strings, files;
};

/* Writes one array of a table. `cell` is a statement that writes the value of row i. */
#define COLUMN(json, key, rows, cell)                                                              \
	do {                                                                                       \
		json_begin_array(json, key);                                                       \
		for (uint32_t i = 0; i < (rows); i++)                                              \
			cell;                                                                      \
		json_end_array(json);                                                              \
	} while (0)

static void begin_table(struct json *json, const char *key, size_t rows)
{
	json_begin_object(json, key);
	json_uint(json, "length", rows);
}

static void put_or_null(struct json *json, uint32_t value, uint32_t absent)
{
	if (value == absent)
		json_null(json, NULL);
	else
		json_uint(json, NULL, value);
}

void firefox_write_categories(struct json *json)
{
	static const struct {
		const char *name, *color;
	} categories[] = {
		[CATEGORY_OTHER] = {"Other", "grey"},
		[CATEGORY_USER] = {"User", "yellow"},
		[CATEGORY_JIT] = {"JIT", "green"},
		[CATEGORY_SYSTEM] = {"Kernel", "orange"},
		[CATEGORY_WAITING] = {"Waiting", "lightblue"},
	};
	json_begin_array(json, "categories");
	for (size_t kind = 0; kind < COUNT_OF(categories); kind++) {
		json_begin_object(json, NULL);
		json_string(json, "name", categories[kind].name);
		json_string(json, "color", categories[kind].color);
		COLUMN(json, "subcategories", 1, json_string(json, NULL, "Other"));
		json_end_object(json);
	}
	json_end_array(json);
}

/* PROFILE_NONE inherits the caller's, as the name of a system call does from [system]. */
static uint32_t category_of(const struct profile_function *function)
{
	if (function->kind != FUNCTION_PSEUDO)
		return function->kind == FUNCTION_JIT ? CATEGORY_JIT : CATEGORY_USER;
	if (!strcmp(function->name, "[system]"))
		return CATEGORY_SYSTEM;
	return strcmp(function->name, "[waiting]") ? PROFILE_NONE : CATEGORY_WAITING;
}

bool firefox_is_waiting(const struct profile *profile, uint32_t node)
{
	for (; node != PROFILE_NONE; node = profile->nodes.at[node].parent) {
		uint32_t category = category_of(node_function(profile, node));
		if (category != PROFILE_NONE)
			return category == CATEGORY_WAITING;
	}
	return false;
}

/* Breakpad reads the build-id's first bytes as a little-endian GUID, and adds an age of 0. */
static void write_breakpad_id(struct json *json, const struct module_identity *module)
{
	static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
	char id[2 * GUID_SIZE + sizeof "0"];
	for (size_t i = 0; i < GUID_SIZE; i++)
		snprintf(id + 2 * i, sizeof id - 2 * i, "%02X0",
			 order[i] < module->build_id_size ? module->build_id[order[i]] : 0);
	json_string(json, "breakpadId", id);
}

static void write_libraries(struct json *json, const struct profile *profile)
{
	bool is_arm = profile->processes.count && profile->processes.at[0].machine == EM_AARCH64;
	json_begin_array(json, "libs");
	for (size_t i = 0; i < profile->modules.count; i++) {
		const struct profile_module *module = &profile->modules.at[i];
		json_begin_object(json, NULL);
		json_string(json, "arch", is_arm ? "arm64" : "x86_64");
		json_text(json, "name", module->name);
		json_text(json, "path", module->identity.path);
		json_text(json, "debugName", module->name);
		json_text(json, "debugPath", module->identity.path);
		write_breakpad_id(json, &module->identity);
		json_string(json, "codeId", *module->build_id ? module->build_id : NULL);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_stacks(struct json *json, const struct profile *profile)
{
	const struct profile_node *nodes = profile->nodes.at;
	size_t rows = profile->nodes.count;
	begin_table(json, "stackTable", rows);
	COLUMN(json, "frame", rows, json_uint(json, NULL, nodes[i].frame));
	COLUMN(json, "prefix", rows, put_or_null(json, nodes[i].parent, PROFILE_NONE));
	json_end_object(json);
}

/* From the start of the file's image, which is not elf_addr 0 unless the file is relocatable. */
static int64_t relative_address(const struct profile *profile, const struct profile_frame *frame)
{
	uint32_t index = profile->functions.at[frame->function].module;
	if (index == PROFILE_NONE)
		return -1;
	const struct profile_module *module = &profile->modules.at[index];
	uint64_t base = (module->text_start - module->text_offset) & ~(uint64_t)0xffff;
	return frame->address - base <= INT32_MAX ? (int64_t)(frame->address - base) : -1;
}

/* The viewer counts lines against the function's file, so a line of another file would mislead. */
static uint32_t line_of(const struct profile *profile, const struct profile_frame *frame)
{
	const char *file = profile->functions.at[frame->function].file;
	return file && frame->file && !strcmp(file, frame->file) ? frame->line : 0;
}

static uint32_t *inline_depths(const struct profile *profile)
{
	uint32_t *depths = xcalloc(profile->frames.count, sizeof *depths);
	for (size_t i = 0; i < profile->nodes.count; i++) {
		const struct profile_node *node = &profile->nodes.at[i];
		if (profile->frames.at[node->frame].inlined && node->parent != PROFILE_NONE &&
		    !depths[node->frame])
			depths[node->frame] = depths[profile->nodes.at[node->parent].frame] + 1;
	}
	return depths;
}

static void write_frames(struct json *json, const struct profile *profile)
{
	const struct profile_frame *frames = profile->frames.at;
	const struct profile_function *functions = profile->functions.at;
	size_t rows = profile->frames.count;
	AUTO_FREE uint32_t *depths = inline_depths(profile);
	begin_table(json, "frameTable", rows);
	COLUMN(json, "func", rows, json_uint(json, NULL, frames[i].function));
	COLUMN(json, "address", rows, json_int(json, NULL, relative_address(profile, &frames[i])));
	COLUMN(json, "inlineDepth", rows, json_uint(json, NULL, depths[i]));
	COLUMN(json, "line", rows, put_or_null(json, line_of(profile, &frames[i]), 0));
	COLUMN(json, "category", rows,
	       put_or_null(json, category_of(&functions[frames[i].function]), PROFILE_NONE));
	COLUMN(json, "subcategory", rows, json_uint(json, NULL, 0));
	COLUMN(json, "innerWindowID", rows, json_uint(json, NULL, 0));
	COLUMN(json, "nativeSymbol", rows, json_null(json, NULL));
	COLUMN(json, "column", rows, json_null(json, NULL));
	json_end_object(json);
}

static void put_string_id(struct tables *tables, const char *raw)
{
	json_uint(tables->json, NULL, intern_id(&tables->strings, raw));
}

static uint32_t source_id(struct tables *tables, const char *file)
{
	return file ? intern_id(&tables->files, file) : PROFILE_NONE;
}

static void write_functions(struct tables *tables)
{
	struct json *json = tables->json;
	const struct profile_function *functions = tables->profile->functions.at;
	size_t rows = tables->profile->functions.count;
	begin_table(json, "funcTable", rows);
	COLUMN(json, "name", rows, put_string_id(tables, functions[i].name));
	COLUMN(json, "isJS", rows, json_bool(json, NULL, functions[i].kind == FUNCTION_JIT));
	COLUMN(json, "relevantForJS", rows, json_bool(json, NULL, false));
	COLUMN(json, "resource", rows, json_int(json, NULL, (int32_t)functions[i].module));
	COLUMN(json, "source", rows,
	       put_or_null(json, source_id(tables, functions[i].file), PROFILE_NONE));
	COLUMN(json, "lineNumber", rows, json_null(json, NULL));
	COLUMN(json, "columnNumber", rows, json_null(json, NULL));
	json_end_object(json);
}

static void write_places(struct tables *tables)
{
	struct json *json = tables->json;
	size_t rows = tables->profile->modules.count;
	begin_table(json, "resourceTable", rows);
	COLUMN(json, "lib", rows, json_uint(json, NULL, i));
	COLUMN(json, "name", rows, put_string_id(tables, tables->profile->modules.at[i].name));
	COLUMN(json, "host", rows, json_null(json, NULL));
	COLUMN(json, "type", rows, json_uint(json, NULL, RESOURCE_LIBRARY));
	json_end_object(json);

	rows = tables->files.strings.count;
	begin_table(json, "sources", rows);
	COLUMN(json, "uuid", rows, json_null(json, NULL));
	COLUMN(json, "filename", rows, put_string_id(tables, tables->files.strings.at[i].text));
	json_end_object(json);

	/* These serve only the assembly view, which needs a symbol server. */
	static const char *const columns[] = {"libIndex", "address", "name", "functionSize"};
	begin_table(json, "nativeSymbols", 0);
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		json_empty_array(json, columns[i]);
	json_end_object(json);
}

void firefox_write_tables(struct json *json, const struct profile *profile)
{
	struct tables tables = {.json = json, .profile = profile};
	write_libraries(json, profile);
	json_begin_object(json, "shared");
	write_stacks(json, profile);
	write_frames(json, profile);
	write_functions(&tables);
	write_places(&tables);
	COLUMN(json, "stringArray", tables.strings.strings.count,
	       json_text(json, NULL, tables.strings.strings.at[i].text));
	json_end_object(json);
	string_pool_free(&tables.strings);
	string_pool_free(&tables.files);
}
