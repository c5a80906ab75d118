#include "hooks/rebind.h"

#include <string.h>
#include <sys/mman.h>

#include "base/arch.h"
#include "base/sys.h"
#include "self/libc.h"
#include "self/objects.h"
#include "self/process.h"

struct target {
	const struct link_map *map;
	struct elf_image image;
	const struct binding *bindings;
	size_t count;
	long error;
};

bool binding_find(struct binding *binding)
{
	for (const struct link_map *map = program_map(); map; map = map->l_next) {
		if (!(binding->symbol = elf_symbol(map->l_ld, map->l_addr, binding->name)))
			continue;
		binding->definer = map;
		binding->original = (void *)(map->l_addr + binding->symbol->st_value);
		return true;
	}
	return false;
}

/* As the loader left the page. It protects only the whole pages of PT_GNU_RELRO. */
static int protection_at(const struct elf_image *image, uint64_t runtime_addr)
{
	uint64_t elf_addr = runtime_addr - image->bias;
	const Elf64_Phdr *relro = elf_segment(image, PT_GNU_RELRO);
	if (relro && elf_addr >= (relro->p_vaddr & -process.page_size) &&
	    elf_addr < ((relro->p_vaddr + relro->p_memsz) & -process.page_size))
		return PROT_READ;
	for (const Elf64_Phdr *at = image->headers; at < image->headers + image->header_count; at++)
		if (at->p_type == PT_LOAD && elf_addr - at->p_vaddr < at->p_memsz)
			return PROT_READ | (at->p_flags & PF_W ? PROT_WRITE : 0) |
			       (at->p_flags & PF_X ? PROT_EXEC : 0);
	return PROT_NONE;
}

static void store(struct target *target, const void *place, uint64_t value)
{
	uint64_t address = (uint64_t)place, page = address & -process.page_size;
	int protection = protection_at(&target->image, address);
	if (target->error || !protection || address % sizeof value)
		return;
	if (!(protection & PROT_WRITE))
		target->error = sys(SYS_mprotect, page, process.page_size, protection | PROT_WRITE);
	if (target->error)
		return;
	__atomic_store_n((uint64_t *)address, value, __ATOMIC_RELAXED);
	if (!(protection & PROT_WRITE))
		sys(SYS_mprotect, page, process.page_size, protection);
}

static bool is_symbol_relocation(const Elf64_Rela *entry)
{
	for (size_t i = 0; i < COUNT_OF(arch.symbol_relocations); i++)
		if (ELF64_R_TYPE(entry->r_info) == arch.symbol_relocations[i])
			return !entry->r_addend;
	return false;
}

/* A reference that is bound to something else, or not bound yet, is left as it is. */
static void rebind_reference(struct target *target, const char *name, void *const *place,
			     bool is_call)
{
	const struct binding *end = target->bindings + target->count;
	for (const struct binding *binding = target->bindings; binding < end; binding++) {
		if (!binding->is_chosen || strcmp(name, binding->name))
			continue;
		if (is_call && binding->hides_own_calls && binding->definer == target->map)
			store(target, place, (uint64_t)binding->original);
		else if (*place == binding->original)
			store(target, place, (uint64_t)binding->hook);
	}
}

static void rebind_table(struct target *target, int64_t tag, int64_t size_tag)
{
	const Elf64_Dyn *dynamic = target->map->l_ld;
	uint64_t bias = target->image.bias;
	const Elf64_Rela *entries = elf_dynamic_address(dynamic, bias, tag);
	const Elf64_Sym *symbols = elf_dynamic_address(dynamic, bias, DT_SYMTAB);
	const char *names = elf_dynamic_address(dynamic, bias, DT_STRTAB);
	size_t count = elf_dynamic_value(dynamic, size_tag) / sizeof *entries;
	for (const Elf64_Rela *entry = entries; entry < entries + count; entry++)
		if (is_symbol_relocation(entry))
			rebind_reference(target,
					 names + symbols[ELF64_R_SYM(entry->r_info)].st_name,
					 (void *const *)(bias + entry->r_offset), tag == DT_JMPREL);
}

static long rebind_object(const struct link_map *map, const struct binding *bindings, size_t count)
{
	struct target target = {.map = map, .bindings = bindings, .count = count};
	struct object object = {.start = map->l_addr};
	if (!objects_image(map, object.start, &target.image) &&
	    !(objects_find((uint64_t)map->l_ld, true, &object) &&
	      objects_image(map, object.start, &target.image)))
		return 0;
	rebind_table(&target, DT_RELA, DT_RELASZ);
	rebind_table(&target, DT_JMPREL, DT_PLTRELSZ);
	for (const struct binding *binding = bindings; binding < bindings + count; binding++)
		if (binding->is_chosen && binding->definer == map)
			store(&target, &binding->symbol->st_value,
			      (uint64_t)binding->hook - map->l_addr);
	return target.error;
}

long rebind(const struct binding *bindings, size_t count)
{
	long error = 0;
	for (const struct link_map *map = program_map(); map && !error; map = map->l_next)
		error = rebind_object(map, bindings, count);
	return error;
}
