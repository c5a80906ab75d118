#include "capture/runtimes/exports.h"

#include <string.h>

#include "base/elf_image.h"
#include "base/sys.h"

enum { MOST_ENTRIES = 1024, LONGEST_NAME = 64 };

/* As runtime_addr. */
struct tables {
	uint64_t symbols, names, hash;
};

static bool find_tables(struct target *target, const struct module *module, struct tables *tables)
{
	Elf64_Dyn entry;
	for (size_t i = 0;
	     module->dynamic && i < MOST_ENTRIES &&
	     target_read(target, module->dynamic + i * sizeof entry, &entry, sizeof entry) &&
	     entry.d_tag != DT_NULL;
	     i++) {
		uint64_t address = elf_relocate(entry.d_un.d_ptr, module->bias, module->dynamic);
		if (entry.d_tag == DT_SYMTAB)
			tables->symbols = address;
		else if (entry.d_tag == DT_STRTAB)
			tables->names = address;
		else if (entry.d_tag == DT_GNU_HASH)
			tables->hash = address;
		if (tables->symbols && tables->names && tables->hash)
			return true;
	}
	return false;
}

static bool defines(struct target *target, const struct tables *tables, uint64_t index,
		    const char *name, Elf64_Sym *symbol)
{
	char found[LONGEST_NAME];
	size_t size = strlen(name) + 1;
	return size <= sizeof found &&
	       target_read(target, tables->symbols + index * sizeof *symbol, symbol,
			   sizeof *symbol) &&
	       symbol->st_shndx != SHN_UNDEF &&
	       target_read(target, tables->names + symbol->st_name, found, size) &&
	       !memcmp(found, name, size);
}

uint64_t module_export_sized(struct target *target, const struct module *module, const char *name,
			     uint64_t *size)
{
	struct tables tables = {0};
	struct {
		uint32_t buckets, first_hashed, filter_words, filter_shift;
	} head;
	if (!find_tables(target, module, &tables) ||
	    !target_read(target, tables.hash, &head, sizeof head) || !head.buckets)
		return 0;
	uint32_t hash = 5381, index, link = 0;
	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (uint8_t)*letter;
	uint64_t buckets = tables.hash + sizeof head + 8 * (uint64_t)head.filter_words;
	uint64_t links = buckets + 4 * ((uint64_t)head.buckets - head.first_hashed);
	if (!target_read(target, buckets + 4 * (uint64_t)(hash % head.buckets), &index,
			 sizeof index))
		return 0;
	for (uint64_t i = index; index && !(link & 1) && i - index < MOST_ENTRIES &&
				 target_read(target, links + 4 * i, &link, sizeof link);
	     i++) {
		Elf64_Sym symbol;
		if ((link | 1) == (hash | 1) && defines(target, &tables, i, name, &symbol)) {
			*size = symbol.st_size;
			return module->bias + symbol.st_value;
		}
	}
	return 0;
}

uint64_t module_export(struct target *target, const struct module *module, const char *name)
{
	uint64_t size;
	return module_export_sized(target, module, name, &size);
}
