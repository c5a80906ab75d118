#include "capture/modules/elf_source.h"

#include <string.h>

#include "abi/content_hash.h"
#include "base/elf_image.h"
#include "base/sys.h"

bool elf_source_read(struct elf_source source, void *buffer, size_t size, uint64_t offset)
{
	const void *bytes = (const void *)(source.base + offset);
	return source.fd >= 0 ? read_exactly(source.fd, buffer, size, offset)
			      : range_is_readable(bytes, size) && memcpy(buffer, bytes, size);
}

bool elf_source_copy(struct elf_source source, uint64_t offset, uint64_t size, int to,
		     uint64_t to_offset)
{
	return source.fd >= 0
		       ? copy_range(to, to_offset, source.fd, offset, size)
		       : sys(SYS_pwrite64, to, source.base + offset, size, to_offset) == (long)size;
}

static bool read_block(void *source, void *buffer, size_t size, uint64_t offset)
{
	return elf_source_read(*(struct elf_source *)source, buffer, size, offset);
}

uint64_t elf_source_hash(struct elf_source source, uint64_t size)
{
	return content_hash(read_block, &source, size);
}

bool elf_sections_read(struct elf_sections *sections, struct elf_source source)
{
	const Elf64_Ehdr *header = &sections->header;
	if (!elf_source_read(source, &sections->header, sizeof *header, 0) ||
	    !elf_has_magic(header) || header->e_shnum > MAX_SECTIONS ||
	    header->e_shstrndx >= header->e_shnum ||
	    !elf_source_read(source, sections->at, header->e_shnum * sizeof(Elf64_Shdr),
			     header->e_shoff))
		return false;
	const Elf64_Shdr *names = &sections->at[header->e_shstrndx];
	size_t names_size = MIN(names->sh_size, sizeof sections->names - 1);
	sections->names[names_size] = sections->names[sizeof sections->names - 1] = 0;
	return elf_source_read(source, sections->names, names_size, names->sh_offset);
}

const char *elf_section_name(const struct elf_sections *sections, const Elf64_Shdr *section)
{
	return section->sh_name < sizeof sections->names ? sections->names + section->sh_name : "";
}

const Elf64_Shdr *elf_section_named(const struct elf_sections *sections, const char *name)
{
	for (const Elf64_Shdr *at = sections->at; at < sections->at + sections->header.e_shnum;
	     at++)
		if (at->sh_type != SHT_NOBITS && !(at->sh_flags & SHF_COMPRESSED) &&
		    !strcmp(elf_section_name(sections, at), name))
			return at;
	return NULL;
}
