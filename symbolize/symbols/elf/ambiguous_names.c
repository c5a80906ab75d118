#include "symbols/elf/ambiguous_names.h"

#include "base/intern.h"
#include "symbols/demangle.h"
#include "symbols/elf/symbol_table.h"

static char *base_name(struct batch *batch, const struct code_range *code)
{
	return pool_string(&batch->scratch, code->symbol, symbol_base_length(code->symbol));
}

/* As open and open64, or malloc and tc_malloc. */
static bool is_variant(const char *name, const char *longer)
{
	size_t length = strlen(name), all = strlen(longer);
	return all > length &&
	       ((longer[all - length - 1] == '_' && !strcmp(longer + all - length, name)) ||
		(!strncmp(longer, name, length) && !strcmp(longer + length, "64")));
}

/* C libraries make their aliases weak, or give them reserved names or old versions. */
static bool looks_like_alias(const struct code_range *code)
{
	return code->is_weak || code->is_old_version || *code->symbol == '_' ||
	       strchr(code->symbol, '@');
}

/* A symbol table does not say whether a second name is an alias or another function's. */
static bool are_two_functions(struct batch *batch, const struct code_range *a,
			      const struct code_range *b)
{
	if (!strcmp(a->symbol, b->symbol))
		return false;
	const char *a_name = base_name(batch, a), *b_name = base_name(batch, b);
	const char *a_plain = demangle(&batch->scratch, a_name);
	const char *b_plain = demangle(&batch->scratch, b_name);
	if (a_plain || b_plain)
		return a_plain && b_plain && strcmp(a_plain, b_plain) != 0;
	return !looks_like_alias(a) && !looks_like_alias(b) && strcmp(a_name, b_name) != 0 &&
	       !is_variant(a_name, b_name) && !is_variant(b_name, a_name);
}

static void compare_with_chosen(const struct code_range *symbol, void *context)
{
	struct batch *batch = context;
	struct slice slice =
		batch_slice(batch, batch_whole(batch), symbol->start, symbol->start + symbol->size);
	if (slice.first == slice.end || symbol->kind != CODE_SYMBOL)
		return;
	const struct code_range *chosen = &batch->infos[slice.first].code;
	if (chosen->kind != CODE_SYMBOL || chosen->is_folded || chosen->start != symbol->start ||
	    chosen->size != symbol->size || !are_two_functions(batch, chosen, symbol))
		return;
	for (size_t i = slice.first; i < slice.end; i++)
		batch->infos[i].code.is_folded |= batch->infos[i].code.start == symbol->start;
}

void mark_folded_code(struct batch *batch, const struct module_files *files)
{
	symbol_table_visit(files, compare_with_chosen, batch);
}

/* The static functions that were asked for, by name. */
struct statics {
	struct string_pool names;
	VECTOR(struct static_name {
		const char *source;
		bool is_shared;
	})
	seen;
};

static struct static_name *static_name(struct statics *statics, const struct address_info *info)
{
	const struct code_range *code = &info->code;
	if (!code->source || info->file)
		return NULL;
	uint32_t id = intern_bytes(&statics->names, code->symbol, symbol_base_length(code->symbol));
	if (id == statics->seen.count)
		*vector_add(&statics->seen) = (struct static_name){code->source, false};
	return &statics->seen.at[id];
}

void place_static_namesakes(struct batch *batch)
{
	struct statics statics = {0};
	for (size_t i = 0; i < batch->count; i++) {
		struct static_name *name = static_name(&statics, &batch->infos[i]);
		if (name)
			name->is_shared |= name->source != batch->infos[i].code.source;
	}
	for (size_t i = 0; i < batch->count; i++) {
		struct address_info *info = &batch->infos[i];
		const struct static_name *name = static_name(&statics, info);
		if (name && name->is_shared)
			info->file = pool_format(batch->results, "%s", info->code.source);
	}
	string_pool_free(&statics.names);
	vector_free(&statics.seen);
}
