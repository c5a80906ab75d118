#include "base/elf_image.h"

#include <string.h>

#include "base/util.h"

const Elf64_Phdr *elf_segment(const struct elf_image *image, uint32_t type)
{
	for (size_t i = 0; i < image->header_count; i++)
		if (image->headers[i].p_type == type)
			return &image->headers[i];
	return NULL;
}

const uint8_t *elf_note(const uint8_t *at, const Elf64_Phdr *segment, const char *owner,
			uint32_t type, size_t *size)
{
	uint64_t align = segment->p_align == 8 ? 8 : 4, owner_size = strlen(owner) + 1;
	for (uint64_t left = segment->p_filesz; left >= sizeof(Elf64_Nhdr);) {
		const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
		uint64_t body = round_up(sizeof *note + note->n_namesz, align);
		if (body + note->n_descsz > left)
			break;
		if (note->n_type == type && note->n_namesz >= owner_size &&
		    !memcmp(note + 1, owner, owner_size)) {
			*size = note->n_descsz;
			return at + body;
		}
		uint64_t step = MIN(round_up(body + note->n_descsz, align), left);
		at += step;
		left -= step;
	}
	return NULL;
}

uint64_t elf_dynamic_value(const Elf64_Dyn *dynamic, int64_t tag)
{
	for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++)
		if (dynamic->d_tag == tag)
			return dynamic->d_un.d_val;
	return 0;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b);
}

uint64_t elf_relocate(uint64_t address, uint64_t bias, uint64_t dynamic_addr)
{
	return distance(address + bias, dynamic_addr) < distance(address, dynamic_addr)
		       ? address + bias
		       : address;
}

const void *elf_dynamic_address(const Elf64_Dyn *dynamic, uint64_t bias, int64_t tag)
{
	uint64_t address = elf_dynamic_value(dynamic, tag);
	return address ? (const void *)elf_relocate(address, bias, (uint64_t)dynamic) : NULL;
}

struct symbols {
	const Elf64_Sym *table;
	const char *names;
	const Elf64_Half *versions;
};

static bool defines(const struct symbols *symbols, uint32_t index, const char *name)
{
	enum { HIDDEN_VERSION = 0x8000 };
	const Elf64_Sym *symbol = &symbols->table[index];
	return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
	       !(symbols->versions && symbols->versions[index] & HIDDEN_VERSION) &&
	       !strcmp(symbols->names + symbol->st_name, name);
}

static uint32_t search_gnu_hash(const struct symbols *symbols, const uint32_t *table,
				const char *name)
{
	uint32_t hash = 5381, bucket_count = table[0], first_hashed = table[1];
	for (const char *c = name; *c; c++)
		hash = hash * 33 + (uint8_t)*c;
	const uint32_t *buckets = table + 4 + 2 * (size_t)table[2], *chain = buckets + bucket_count;
	for (uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0; i; i++) {
		if ((chain[i - first_hashed] | 1) == (hash | 1) && defines(symbols, i, name))
			return i;
		if (chain[i - first_hashed] & 1)
			break;
	}
	return 0;
}

const Elf64_Sym *elf_symbol(const Elf64_Dyn *dynamic, uint64_t bias, const char *name)
{
	struct symbols symbols = {elf_dynamic_address(dynamic, bias, DT_SYMTAB),
				  elf_dynamic_address(dynamic, bias, DT_STRTAB),
				  elf_dynamic_address(dynamic, bias, DT_VERSYM)};
	if (!symbols.table || !symbols.names)
		return NULL;
	const uint32_t *gnu_hash = elf_dynamic_address(dynamic, bias, DT_GNU_HASH);
	const uint32_t *old_hash = gnu_hash ? NULL : elf_dynamic_address(dynamic, bias, DT_HASH);
	uint32_t index = gnu_hash ? search_gnu_hash(&symbols, gnu_hash, name) : 0;
	for (uint32_t i = 1; old_hash && i < old_hash[1] && !index; i++)
		index = defines(&symbols, i, name) ? i : 0;
	return index ? &symbols.table[index] : NULL;
}

void *elf_function(const Elf64_Dyn *dynamic, uint64_t bias, const char *name)
{
	const Elf64_Sym *symbol = elf_symbol(dynamic, bias, name);
	return symbol ? (void *)(bias + symbol->st_value) : NULL;
}

size_t elf_symbol_count(const Elf64_Dyn *dynamic, uint64_t bias)
{
	const uint32_t *table = elf_dynamic_address(dynamic, bias, DT_HASH);
	if (table)
		return table[1];
	if (!(table = elf_dynamic_address(dynamic, bias, DT_GNU_HASH)))
		return 0;
	const uint32_t *buckets = table + 4 + 2 * (size_t)table[2], *chain = buckets + table[0];
	uint32_t first_hashed = table[1], last = 0;
	for (uint32_t i = 0; i < table[0]; i++)
		last = MAX(last, buckets[i]);
	if (last < first_hashed)
		return first_hashed;
	while (!(chain[last - first_hashed] & 1))
		last++;
	return last + 1;
}

bool elf_has_magic(const Elf64_Ehdr *header)
{
	return !memcmp(header->e_ident, ELFMAG, SELFMAG) &&
	       header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_phentsize == sizeof(Elf64_Phdr);
}
