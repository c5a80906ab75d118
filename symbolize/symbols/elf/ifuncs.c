#include "symbols/elf/ifuncs.h"

#include "abi/saved_names.h"
#include "symbols/elf/symbol_table.h"

struct targets {
	VECTOR(struct saved_ifunc) pairs;
	struct code_range *names; /* by the first pair of each target */
};

/* They follow the section headers of a saved copy. */
static void read_pairs(struct elf_file *file, struct targets *targets)
{
	size_t size = 0;
	const char *content = elf_rawfile(file->elf, &size);
	GElf_Ehdr header;
	if (!content || !gelf_getehdr(file->elf, &header) || header.e_shoff > size)
		return;
	const size_t pair = sizeof(struct saved_ifunc);
	for (size_t at = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
	     at + pair <= size && targets->pairs.count < SAVED_MOST_IFUNCS; at += pair)
		memcpy(vector_add(&targets->pairs), content + at, pair);
}

/* The code of memcpy is often that of memmove, which does more. The others are outdated aliases. */
static bool is_lesser_name(const struct code_range *symbol)
{
	static const char *const names[] = {"memcpy", "bcmp", "index", "rindex"};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strcmp(symbol->symbol, names[i]))
			return true;
	return false;
}

static bool is_better_name(const struct code_range *a, const struct code_range *b)
{
	if (!b->symbol)
		return true;
	return is_lesser_name(a) == is_lesser_name(b) ? symbol_is_preferred(a, b)
						      : is_lesser_name(b);
}

static void match_resolver(const struct code_range *symbol, void *context)
{
	struct targets *targets = context;
	const struct saved_ifunc *pairs = targets->pairs.at;
	for (size_t i = 0; symbol->kind == CODE_IFUNC_RESOLVER && i < targets->pairs.count; i++) {
		if (pairs[i].resolver != symbol->start)
			continue;
		size_t first = 0;
		while (pairs[first].target != pairs[i].target)
			first++;
		struct code_range label = *symbol;
		label.start = pairs[i].target;
		label.size = 0;
		if (is_better_name(&label, &targets->names[first]))
			targets->names[first] = label;
	}
}

static void cover_with_target(struct batch *batch, const struct code_range *name)
{
	for (size_t i = batch_lower_bound(batch, batch_whole(batch), name->start);
	     i < batch->count && batch->infos[i].code.kind == CODE_UNNAMED &&
	     batch->infos[i].code.start == name->start;
	     i++) {
		batch->infos[i].code.kind = CODE_SYMBOL;
		batch->infos[i].code.symbol = name->symbol;
	}
}

void name_ifunc_targets(struct batch *batch, const struct module_files *files)
{
	struct targets targets = {0};
	if (files->saved)
		read_pairs(files->saved, &targets);
	if (!targets.pairs.count)
		return;
	targets.names = xcalloc(targets.pairs.count, sizeof *targets.names);
	symbol_table_visit(files, match_resolver, &targets);
	for (size_t i = 0; i < targets.pairs.count; i++)
		if (targets.names[i].symbol)
			cover_with_target(batch, &targets.names[i]);
	free(targets.names);
	vector_free(&targets.pairs);
}
