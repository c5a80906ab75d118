#include "symbols/elf/symbol_table.h"

enum { VERSION_HIDDEN = 0x8000 };

struct table {
	struct elf_file *file;
	Elf_Data *symbols;
	struct byte_span names, versions;
	bool gives_variables; /* instead of code */
	const char *source;   /* the latest STT_FILE, which precedes its local symbols */
};

static bool is_in_code_section(struct elf_file *file, const GElf_Sym *symbol)
{
	GElf_Shdr header;
	return symbol->st_shndx < SHN_LORESERVE &&
	       gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &header) &&
	       header.sh_flags & SHF_EXECINSTR;
}

static bool read_symbol(struct table *table, const GElf_Sym *symbol, size_t index,
			struct code_range *out)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	if (type == STT_FILE)
		table->source = symbol->st_name && symbol->st_name < table->names.size
					? (const char *)table->names.data + symbol->st_name
					: NULL;
	bool is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
	bool is_wanted = table->gives_variables
				 ? type == STT_OBJECT && !is_in_code_section(table->file, symbol)
				 : type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
	if (!is_wanted || symbol->st_shndx == SHN_UNDEF || symbol->st_name >= table->names.size)
		return false;
	const char *name = (const char *)table->names.data + symbol->st_name;
	/* Assembly often leaves out the type. $x and .L1 are the assembler's own marks. */
	if (!symbol->st_name || (type == STT_NOTYPE && (!is_in_code_section(table->file, symbol) ||
							*name == '$' || *name == '.')))
		return false;
	*out = (struct code_range){
		.kind = type == STT_GNU_IFUNC ? CODE_IFUNC_RESOLVER : CODE_SYMBOL,
		.symbol = name,
		.start = symbol->st_value,
		.size = symbol->st_size,
		.source = is_local ? table->source : NULL,
		.is_local = is_local,
		.is_weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK,
		.is_old_version = span_fixed(table->versions, 2 * index, 2) & VERSION_HIDDEN,
	};
	return true;
}

static bool open_table(struct table *table, struct elf_file *file, struct elf_section *section)
{
	struct elf_section strings = {.handle = elf_getscn(file->elf, section->header.sh_link)};
	if (!gelf_getshdr(strings.handle, &strings.header) || strings.header.sh_type != SHT_STRTAB)
		return false;
	*table = (struct table){
		.file = file,
		.symbols = elf_getdata(section->handle, NULL),
		.names = elf_section_content(file, &strings),
	};
	if (section->header.sh_type == SHT_DYNSYM)
		table->versions = elf_file_content(file, ".gnu.version");
	return table->symbols && table->names.size && !table->names.data[table->names.size - 1];
}

static void visit_table(struct elf_file *file, unsigned type, bool of_variables,
			void (*visit)(const struct code_range *symbol, void *context),
			void *context)
{
	struct elf_section section = {0};
	do {
		if (!elf_file_next_section(file, &section))
			return;
	} while (section.header.sh_type != type);
	struct table table;
	if (!open_table(&table, file, &section))
		return;
	table.gives_variables = of_variables;
	GElf_Sym symbol;
	struct code_range range;
	for (int index = 1; gelf_getsym(table.symbols, index, &symbol); index++)
		if (read_symbol(&table, &symbol, (size_t)index, &range))
			visit(&range, context);
}

void symbol_table_visit(const struct module_files *files,
			void (*visit)(const struct code_range *symbol, void *context),
			void *context)
{
	for (size_t i = 0; i < files->all.count; i++) {
		visit_table(files->all.at[i], SHT_DYNSYM, false, visit, context);
		visit_table(files->all.at[i], SHT_SYMTAB, false, visit, context);
	}
}

static bool is_old_version(const struct code_range *symbol)
{
	const char *at = strchr(symbol->symbol, '@');
	return symbol->is_old_version || (at && at[1] != '@');
}

bool symbol_is_preferred(const struct code_range *a, const struct code_range *b)
{
	if (a->start != b->start)
		return a->start > b->start;
	if (a->size != b->size)
		return a->size < b->size;
	if (a->kind != b->kind)
		return a->kind == CODE_SYMBOL;
	if (a->is_local != b->is_local)
		return b->is_local;
	if (is_old_version(a) != is_old_version(b))
		return is_old_version(b);
	size_t a_underscores = strspn(a->symbol, "_"), b_underscores = strspn(b->symbol, "_");
	if (a_underscores != b_underscores)
		return a_underscores < b_underscores;
	size_t a_length = strcspn(a->symbol, "@"), b_length = strcspn(b->symbol, "@");
	if (a_length != b_length)
		return a_length < b_length;
	return strncmp(a->symbol, b->symbol, a_length) < 0;
}

static void cover_with_symbol(const struct code_range *symbol, void *context)
{
	struct batch *batch = context;
	struct slice slice =
		batch_slice(batch, batch_whole(batch), symbol->start, symbol->start + symbol->size);
	const char *compared = NULL;
	bool wins = false;
	for (size_t i = slice.first; i < slice.end; i++) {
		struct code_range *code = &batch->infos[i].code;
		if (!code->symbol || code->symbol != compared)
			wins = *symbol->symbol &&
			       (!code->symbol || symbol_is_preferred(symbol, code));
		compared = code->symbol;
		if (wins)
			*code = *symbol;
	}
}

void name_by_symbols(struct batch *batch, const struct module_files *files)
{
	symbol_table_visit(files, cover_with_symbol, batch);
}

void name_variables(struct batch *batch, const struct module_files *files)
{
	for (size_t i = 0; i < files->all.count; i++) {
		visit_table(files->all.at[i], SHT_DYNSYM, true, cover_with_symbol, batch);
		visit_table(files->all.at[i], SHT_SYMTAB, true, cover_with_symbol, batch);
	}
}

static bool label_names(const struct code_range *label, const struct code_range *code)
{
	/* The FDE of a signal trampoline starts one instruction before its label. */
	uint64_t slack = code->is_signal_return ? 4 : 0;
	return label->start - code->start <= slack && label->start - code->start < code->size;
}

static void cover_with_label(const struct code_range *label, void *context)
{
	struct batch *batch = context;
	if (label->size || !*label->symbol)
		return;
	size_t i = batch_lower_bound(batch, batch_whole(batch), label->start);
	while (i > 0 && label_names(label, &batch->infos[i - 1].code))
		i--;
	for (; i < batch->count && label_names(label, &batch->infos[i].code); i++) {
		struct code_range *code = &batch->infos[i].code, named = *label;
		named.start = code->start;
		named.size = code->size;
		named.is_signal_return = code->is_signal_return;
		if (code->kind == CODE_UNNAMED)
			*code = named;
	}
}

struct vdso {
	struct batch *batch;
	struct elf_file *file;
};

/* On many kernels clock_gettime is one jump, to a function that has no symbol. */
static void cover_jump_target(const struct code_range *symbol, void *context)
{
	enum { JMP_REL32 = 0xe9, JMP_SIZE = 5, ENDBR64_SIZE = 4 };
	const struct vdso *vdso = context;
	if (symbol->size != JMP_SIZE && symbol->size != ENDBR64_SIZE + JMP_SIZE)
		return;
	uint64_t end = symbol->start + symbol->size;
	struct byte_span jump = elf_file_bytes_at(vdso->file, end - JMP_SIZE);
	if (span_fixed(jump, 0, 1) != JMP_REL32 || !strncmp(symbol->symbol, "__", 2))
		return;
	struct code_range label = *symbol;
	label.start = end + (uint64_t)(int32_t)span_fixed(jump, 1, 4);
	label.size = 0;
	cover_with_label(&label, vdso->batch);
}

void name_by_labels(struct batch *batch, const struct module_files *files)
{
	symbol_table_visit(files, cover_with_label, batch);
	if (files->module->is_vdso && files->code && files->code->machine == EM_X86_64)
		symbol_table_visit(files, cover_jump_target, &(struct vdso){batch, files->code});
}
