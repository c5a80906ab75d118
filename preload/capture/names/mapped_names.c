#include "capture/names/mapped_names.h"

#include <string.h>

#include "base/elf_image.h"
#include "base/sys.h"
#include "capture/unwind/fde.h"

struct plan {
	struct elf_sections *sections;
	const struct module *module;
	size_t names_size;
};

static Elf64_Shdr *add_section(struct plan *plan, const char *name, uint32_t type, uint64_t address,
			       uint64_t size)
{
	Elf64_Shdr *section = &plan->sections->at[plan->sections->header.e_shnum++];
	bool is_mapped = module_bytes(plan->module, address, size);
	*section = (Elf64_Shdr){.sh_name = plan->names_size,
				.sh_type = is_mapped ? type : SHT_NOBITS,
				.sh_flags = SHF_ALLOC,
				.sh_addr = address - plan->module->bias,
				.sh_offset = address,
				.sh_size = size,
				.sh_addralign = 4};
	memcpy(plan->sections->names + plan->names_size, name, strlen(name) + 1);
	plan->names_size += strlen(name) + 1;
	return section;
}

static void add_symbols(struct plan *plan)
{
	const Elf64_Dyn *dynamic = (const Elf64_Dyn *)plan->module->dynamic;
	const uint64_t bias = plan->module->bias;
	Elf64_Shdr *symbols = add_section(plan, ".dynsym", SHT_DYNSYM,
					  (uint64_t)elf_dynamic_address(dynamic, bias, DT_SYMTAB),
					  elf_symbol_count(dynamic, bias) * sizeof(Elf64_Sym));
	symbols->sh_entsize = sizeof(Elf64_Sym);
	symbols->sh_link = plan->sections->header.e_shnum;
	add_section(plan, ".dynstr", SHT_STRTAB,
		    (uint64_t)elf_dynamic_address(dynamic, bias, DT_STRTAB),
		    elf_dynamic_value(dynamic, DT_STRSZ));
}

static void add_segments(struct plan *plan, const Elf64_Phdr *segments, size_t count)
{
	enum { MOST_SECTIONS = 32 };
	for (const Elf64_Phdr *at = segments;
	     at < segments + count && plan->sections->header.e_shnum < MOST_SECTIONS; at++) {
		uint64_t address = plan->module->bias + at->p_vaddr;
		if (at->p_type == PT_NOTE)
			add_section(plan, ".note", SHT_NOTE, address, at->p_filesz)->sh_addralign =
				at->p_align;
		if (at->p_type == PT_LOAD && at->p_flags & PF_X)
			add_section(plan, ".text", SHT_NOBITS, address, at->p_filesz)->sh_flags |=
				SHF_EXECINSTR;
	}
}

bool mapped_names_plan(struct cut_elf *cut, const struct module *module)
{
	struct elf_sections *sections = &cut->sections;
	struct plan plan = {sections, module, 1};
	Elf64_Ehdr *header = &sections->header;
	if (!elf_source_read((struct elf_source){-1, module->start}, header, sizeof *header, 0) ||
	    !elf_has_magic(header) ||
	    !module_bytes(module, header->e_phoff += module->start,
			  header->e_phnum * sizeof(Elf64_Phdr)))
		return false;
	header->e_shentsize = sizeof(Elf64_Shdr);
	header->e_shnum = 1;
	sections->at[0] = (Elf64_Shdr){0};
	sections->names[0] = 0;
	add_symbols(&plan);
	add_segments(&plan, (const Elf64_Phdr *)header->e_phoff, header->e_phnum);
	struct code_span eh_frame = fde_listed_entries(module);
	add_section(&plan, ".eh_frame", SHT_PROGBITS, eh_frame.start,
		    eh_frame.end - eh_frame.start);
	header->e_shstrndx = header->e_shnum;
	Elf64_Shdr *names = add_section(&plan, ".shstrtab", SHT_STRTAB, 0, 0);
	*names = (Elf64_Shdr){.sh_name = names->sh_name,
			      .sh_type = SHT_STRTAB,
			      .sh_offset = (uint64_t)sections->names,
			      .sh_size = plan.names_size};
	cut_elf_choose(cut);
	return true;
}
