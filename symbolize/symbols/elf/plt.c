#include "symbols/elf/plt.h"

#include "base/intmap.h"
#include "symbols/elf/symbol_table.h"

struct stub {
	uint64_t start, size;
	uint64_t slot;		  /* the elf_addr of its GOT entry; 0 if this is no stub */
	struct code_range target; /* for an ifunc, first only the start of its resolver */
};

struct stub_list {
	VECTOR(struct stub) stubs;
	struct intmap by_slot;
};

static struct stub x86_64_stub(struct byte_span code, uint64_t section_addr, uint64_t offset)
{
	enum { ENDBR64 = 0x1e0ff3, BND = 0xf2, MOV_R11D = 0xbb41, JMP_RIP = 0x25ff, NOP2 = 0x9066 };
	bool is_short = span_fixed(code, 0, 2) == JMP_RIP && span_fixed(code, 6, 2) == NOP2;
	struct stub stub = {.size = is_short ? 8 : 16};
	uint64_t at = offset - offset % stub.size;
	stub.start = section_addr + at;
	at += span_fixed(code, at, 3) == ENDBR64 ? 4 : 0;
	at += span_fixed(code, at, 2) == MOV_R11D ? 6 : 0;
	at += span_fixed(code, at, 1) == BND;
	if (span_fixed(code, at, 2) == JMP_RIP)
		stub.slot = section_addr + at + 6 + (uint64_t)(int32_t)span_fixed(code, at + 2, 4);
	return stub;
}

/* [bti c;] adrp x16, page; ldr x17, [x16, offset]; add x16, x16, offset; [autia1716;] br x17 */
static struct stub aarch64_stub(struct byte_span code, uint64_t section_addr, uint64_t offset)
{
	const uint64_t bti_c = 0xd503245f, br_x17 = 0xd61f0220;
	uint64_t at = offset & ~(uint64_t)3;
	at += span_fixed(code, at, 4) == bti_c ? 4 : 0;
	for (int back = 0; back < 5; back++, at -= 4) {
		uint64_t adrp = span_fixed(code, at, 4), ldr = span_fixed(code, at + 4, 4);
		if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
			continue;
		uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
		pages -= (pages & 1 << 20) << 1;
		uint64_t start = at - (span_fixed(code, at - 4, 4) == bti_c ? 4 : 0);
		uint64_t end = at + (span_fixed(code, at + 12, 4) == br_x17 ? 16 : 20);
		uint64_t slot =
			((((section_addr + at) >> 12) + pages) << 12) + (ldr >> 10 & 0xfff) * 8;
		return (struct stub){section_addr + start, end - start, .slot = slot};
	}
	return (struct stub){0};
}

static void find_stubs(struct batch *batch, struct elf_file *file, struct elf_section *section,
		       struct stub_list *list)
{
	struct byte_span code = elf_section_content(file, section);
	uint64_t start = section->header.sh_addr, known = 0;
	struct slice slice = batch_slice(batch, batch_whole(batch), start, start + code.size);
	for (size_t i = slice.first; i < slice.end; i++) {
		struct stub stub = (file->machine == EM_X86_64 ? x86_64_stub : aarch64_stub)(
			code, start, batch->elf_addrs[i] - start);
		if (!stub.slot || stub.start == known)
			continue;
		known = stub.start;
		*intmap_slot(&list->by_slot, stub.slot) = (uint32_t)list->stubs.count;
		*vector_add(&list->stubs) = stub;
	}
}

static const char *linked_symbol(struct elf_file *file, const GElf_Shdr *relocations,
				 uint64_t index)
{
	Elf_Scn *table = elf_getscn(file->elf, relocations->sh_link);
	GElf_Shdr header;
	GElf_Sym symbol;
	if (!gelf_getshdr(table, &header) || header.sh_type == SHT_NOBITS ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)index, &symbol))
		return NULL;
	return elf_strptr(file->elf, header.sh_link, symbol.st_name);
}

static void read_relocations(struct elf_file *file, struct elf_section *section,
			     struct stub_list *list)
{
	Elf_Data *data = elf_getdata(section->handle, NULL);
	uint64_t irelative = file->machine == EM_X86_64 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE;
	GElf_Rela relocation;
	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		uint32_t found = intmap_get(&list->by_slot, relocation.r_offset);
		if (found == INTMAP_NONE)
			continue;
		struct code_range *target = &list->stubs.at[found].target;
		if (GELF_R_TYPE(relocation.r_info) == irelative)
			target->start = (uint64_t)relocation.r_addend;
		else
			target->symbol = linked_symbol(file, &section->header,
						       GELF_R_SYM(relocation.r_info));
	}
}

static void match_resolver(const struct code_range *symbol, void *context)
{
	struct stub_list *list = context;
	if (symbol->kind != CODE_IFUNC_RESOLVER || !symbol->start)
		return;
	for (size_t i = 0; i < list->stubs.count; i++) {
		struct code_range *target = &list->stubs.at[i].target;
		if (target->start == symbol->start &&
		    (!target->symbol || symbol_is_preferred(symbol, target)))
			*target = *symbol;
	}
}

static void cover_with_stub(struct batch *batch, const struct stub *stub)
{
	if (!stub->target.symbol || !*stub->target.symbol)
		return;
	struct slice slice =
		batch_slice(batch, batch_whole(batch), stub->start, stub->start + stub->size);
	for (size_t i = slice.first; i < slice.end; i++)
		if (batch->infos[i].code.kind == CODE_UNKNOWN)
			batch->infos[i].code =
				(struct code_range){CODE_PLT_STUB, stub->target.symbol, stub->start,
						    .size = stub->size};
}

void name_plt_stubs(struct batch *batch, const struct module_files *files)
{
	struct elf_file *file = files->code ? files->code : module_files_with(files, ".plt", NULL);
	if (!file || (file->machine != EM_X86_64 && file->machine != EM_AARCH64))
		return;
	struct stub_list list = {0};
	for (struct elf_section each = {0}; elf_file_next_section(file, &each);)
		if (each.header.sh_flags & SHF_EXECINSTR && strstr(each.name, "plt"))
			find_stubs(batch, file, &each, &list);
	for (struct elf_section each = {0}; list.stubs.count && elf_file_next_section(file, &each);)
		if (each.header.sh_type == SHT_RELA && each.header.sh_flags & SHF_ALLOC)
			read_relocations(file, &each, &list);
	bool calls_ifuncs = false;
	for (size_t i = 0; i < list.stubs.count; i++)
		calls_ifuncs |= list.stubs.at[i].target.start != 0;
	if (calls_ifuncs)
		symbol_table_visit(files, match_resolver, &list);
	for (size_t i = 0; i < list.stubs.count; i++)
		cover_with_stub(batch, &list.stubs.at[i]);
	vector_free(&list.stubs);
	intmap_free(&list.by_slot);
}
