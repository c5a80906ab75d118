#include "capture/names/cut_elf.h"

#include <string.h>

#include "abi/settings.h"
#include "base/sys.h"
#include "base/text.h"

#define KEPT_BY_NAME                                                                               \
	".eh_frame,.eh_frame_hdr,.rela.plt,.gnu_debuglink,.gnu_debugdata,.gopclntab,"              \
	".data.rel.ro.gopclntab,.iplt,.rela.iplt"

enum { ALIGNMENT = 16, SMALL_RELOCATIONS = 256 << 10 };

static bool is_kept(const struct cut_elf *cut, const Elf64_Shdr *section)
{
	const char *name = elf_section_name(&cut->sections, section);
	switch (section->sh_type) {
	case SHT_NULL:
	case SHT_NOBITS:
		return false;
	case SHT_NOTE:
	case SHT_SYMTAB:
	case SHT_DYNSYM:
	case SHT_STRTAB:
	case SHT_DYNAMIC:
	case SHT_GNU_versym:
	case SHT_GNU_verdef:
	case SHT_GNU_verneed:
		return true;
	default:
		return text_after(name, ".plt") ||
		       event_list_find(KEPT_BY_NAME, name, strlen(name)) >= 0 ||
		       (!strcmp(name, ".rela.dyn") && section->sh_size <= SMALL_RELOCATIONS);
	}
}

static uint64_t end_of_headers(const Elf64_Ehdr *header)
{
	return sizeof *header + header->e_phnum * sizeof(Elf64_Phdr);
}

void cut_elf_choose(struct cut_elf *cut)
{
	const Elf64_Ehdr *header = &cut->sections.header;
	cut->has_symtab = false;
	cut->ifunc_count = 0;
	cut->size = end_of_headers(header) + header->e_shnum * sizeof(Elf64_Shdr) + ALIGNMENT;
	for (Elf64_Shdr *section = cut->sections.at + 1;
	     section < cut->sections.at + header->e_shnum; section++) {
		cut->has_symtab |= section->sh_type == SHT_SYMTAB;
		if (is_kept(cut, section))
			cut->size += MIN(section->sh_size, UINT32_MAX) + ALIGNMENT;
		else
			section->sh_type = SHT_NOBITS;
	}
}

static bool write_exactly(int fd, const void *bytes, size_t size, uint64_t offset)
{
	return sys(SYS_pwrite64, fd, bytes, size, offset) == (long)size;
}

bool cut_elf_write(struct cut_elf *cut, struct elf_source from, int to)
{
	Elf64_Ehdr *header = &cut->sections.header;
	uint64_t end = end_of_headers(header);
	if (!elf_source_copy(from, header->e_phoff, end - sizeof *header, to, sizeof *header))
		return false;
	for (Elf64_Shdr *section = cut->sections.at + 1;
	     section < cut->sections.at + header->e_shnum; section++) {
		uint64_t size = section->sh_type == SHT_NOBITS ? 0 : section->sh_size;
		end = round_up(end, ALIGNMENT);
		if (size && !elf_source_copy(from, section->sh_offset, size, to, end))
			return false;
		section->sh_offset = end;
		end += size;
	}
	header->e_phoff = sizeof *header;
	header->e_shoff = round_up(end, ALIGNMENT);
	size_t table_size = header->e_shnum * sizeof(Elf64_Shdr);
	return write_exactly(to, cut->sections.at, table_size, header->e_shoff) &&
	       (!cut->ifunc_count ||
		write_exactly(to, cut->ifuncs, cut->ifunc_count * sizeof *cut->ifuncs,
			      header->e_shoff + table_size)) &&
	       write_exactly(to, header, sizeof *header, 0);
}
