#include <ctype.h>

#include "symbols/demangle.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/probe/probe_internal.h"

struct listing {
	struct pool *pool;
	const char *wanted, *core;
	probe_functions functions;
};

struct error *probe_file_open(const char *path, const struct symbol_search *search,
			      struct probe_file **result)
{
	struct probe_file *file = xcalloc(1, sizeof *file);
	file->symbolizer = symbolizer_new(search);
	search_paths_init(&file->search_paths, search);
	struct error *error = symbolizer_identify(file->symbolizer, path, &file->module);
	if (error) {
		probe_file_close(file);
		return error;
	}
	module_files_open(&file->files, &file->module, &file->search_paths);
	if (file->files.all.count)
		file->convention = calling_convention_of(file->files.all.at[0]->machine);
	*result = file;
	return NULL;
}

void probe_file_close(struct probe_file *file)
{
	dwarf_file_close(file->dwarf);
	module_files_close(&file->files);
	search_paths_free(&file->search_paths);
	symbolizer_free(file->symbolizer);
	pool_free(&file->pool);
	free(file);
}

const struct calling_convention *probe_file_convention(const struct probe_file *file)
{
	return file->convention;
}

const char *probe_name_core(struct pool *pool, const char *wanted)
{
	if (strstr(wanted, "operator") || strchr(wanted, '<'))
		return "";
	const char *end = strchrnul(wanted, '('), *start = end;
	while (start > wanted && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
		start--;
	return pool_string(pool, start, (size_t)(end - start));
}

bool probe_name_matches(struct pool *pool, const char *symbol, const char *wanted)
{
	if (!strcmp(symbol, wanted))
		return true;
	const char *name = demangle(pool, symbol);
	size_t length = strlen(wanted);
	return name && !strncmp(name, wanted, length) &&
	       (!name[length] || name[length] == '(' || !strncmp(name + length, "[abi:", 5));
}

static void add_function(const struct code_range *code, void *context)
{
	struct listing *listing = context;
	const char *version = strchrnul(code->symbol, '@');
	if (code->is_old_version || (*version && version[1] != '@') || !code->start ||
	    (!code->size && code->is_local) || !strstr(code->symbol, listing->core))
		return;
	struct pool *pool = listing->pool;
	const char *symbol = pool_string(pool, code->symbol, (size_t)(version - code->symbol));
	const char *suffix = symbol + symbol_base_length(symbol);
	const char *base = pool_string(pool, symbol, (size_t)(suffix - symbol));
	if (!*base || strstr(suffix, ".cold"))
		return;
	struct probe_function function = {
		.name = pool_format(pool, "%s%s", demangle(pool, base) ?: base, suffix),
		.symbol = symbol,
		.elf_addr = code->start,
		.is_local = code->is_local,
		.is_ifunc = code->kind == CODE_IFUNC_RESOLVER,
		.is_clone = strstr(suffix, ".isra") || strstr(suffix, ".constprop") ||
			    strstr(suffix, ".specialized") || strstr(suffix, "part"),
		.is_part = strstr(suffix, "part"),
	};
	const char *wanted = listing->wanted;
	if (!wanted || !strcmp(symbol, wanted) || !strcmp(function.name, wanted) ||
	    (!function.is_part && probe_name_matches(pool, base, wanted)))
		*vector_add(&listing->functions) = function;
}

static int by_name(const void *left, const void *right)
{
	const struct probe_function *a = left, *b = right;
	return strcmp(a->name, b->name)
		       ?: (a->elf_addr > b->elf_addr) - (a->elf_addr < b->elf_addr);
}

probe_functions probe_file_functions(struct probe_file *file, const char *wanted)
{
	struct listing listing = {.pool = &file->pool, .wanted = wanted};
	listing.core = wanted ? probe_name_core(&file->pool, wanted) : "";
	symbol_table_visit(&file->files, add_function, &listing);
	probe_functions *list = &listing.functions;
	if (list->count)
		qsort(list->at, list->count, sizeof *list->at, by_name);
	size_t distinct = 0;
	for (size_t i = 0; i < list->count; i++) {
		const struct probe_function *last = distinct ? &list->at[distinct - 1] : NULL;
		if (!last || last->elf_addr != list->at[i].elf_addr ||
		    (!wanted && strcmp(last->name, list->at[i].name) != 0))
			list->at[distinct++] = list->at[i];
	}
	list->count = distinct;
	return *list;
}
