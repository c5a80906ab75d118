#include "capture/names/ifuncs.h"

#include <sys/uio.h>

#include "base/sys.h"

enum { RELOCATIONS_PER_READ = 64 };

/* From outside, a failed target_read would count as memory that a stack needed. */
static bool read_slot(struct target *target, uint64_t runtime_addr, uint64_t *value)
{
	struct iovec local = {value, sizeof *value}, remote = {(void *)runtime_addr, sizeof *value};
	return target->is_own ? target_read(target, runtime_addr, value, sizeof *value)
			      : sys(SYS_process_vm_readv, target->pid, &local, 1, &remote, 1, 0) ==
					sizeof *value;
}

static void add_target(struct cut_elf *cut, struct target *target, const struct module *module,
		       const Elf64_Rela *relocation)
{
	uint64_t irelative = cut->sections.header.e_machine == EM_X86_64 ? R_X86_64_IRELATIVE
									 : R_AARCH64_IRELATIVE;
	uint64_t code = 0;
	if (ELF64_R_TYPE(relocation->r_info) == irelative &&
	    cut->ifunc_count < COUNT_OF(cut->ifuncs) &&
	    read_slot(target, module->bias + relocation->r_offset, &code) &&
	    module_covers(module, code, PF_X))
		cut->ifuncs[cut->ifunc_count++] =
			(struct saved_ifunc){relocation->r_addend, code - module->bias};
}

static void add_targets(struct cut_elf *cut, struct elf_source from, struct target *target,
			const struct module *module, const Elf64_Shdr *section)
{
	Elf64_Rela relocations[RELOCATIONS_PER_READ];
	for (uint64_t at = 0; at < section->sh_size; at += sizeof relocations) {
		size_t size = MIN(section->sh_size - at, sizeof relocations);
		if (!elf_source_read(from, relocations, size, section->sh_offset + at))
			return;
		for (size_t i = 0; i < size / sizeof *relocations; i++)
			add_target(cut, target, module, &relocations[i]);
	}
}

void find_ifunc_targets(struct cut_elf *cut, struct elf_source from, struct target *target,
			const struct module *module)
{
	const struct elf_sections *sections = &cut->sections;
	bool may_be_unloaded = target->ops->pin_module && !module->permanent;
	if (cut->has_symtab || (may_be_unloaded && !target->ops->pin_module(target, module)))
		return;
	for (size_t i = 1; i < sections->header.e_shnum; i++)
		if (sections->at[i].sh_type == SHT_RELA)
			add_targets(cut, from, target, module, &sections->at[i]);
	cut->size += cut->ifunc_count * sizeof *cut->ifuncs;
	if (may_be_unloaded)
		target->ops->allow_unloads(target);
}
