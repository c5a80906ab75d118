#include "capture/names/cut_elf.h"

#include <string.h>

#include "abi/settings.h"
#include "base/elf_image.h"
#include "base/sys.h"
#include "base/text.h"

#define KEPT_BY_NAME                                                                               \
	".eh_frame,.eh_frame_hdr,.rela.plt,.gnu_debuglink,.gnu_debugdata,.gopclntab,"              \
	".data.rel.ro.gopclntab,.iplt,.rela.iplt"

enum { ALIGNMENT = 16, SMALL_RELOCATIONS = 256 << 10 };

static bool is_kept(const struct cut_elf *cut, const Elf64_Shdr *section)
{
	const char *name =
		section->sh_name < sizeof cut->names ? cut->names + section->sh_name : "";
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

bool cut_elf_plan(struct cut_elf *cut, int from)
{
	const Elf64_Ehdr *header = &cut->header;
	if (!read_exactly(from, &cut->header, sizeof *header, 0) || !elf_has_magic(header) ||
	    header->e_shnum > MAX_SECTIONS || header->e_shstrndx >= header->e_shnum ||
	    !read_exactly(from, cut->sections, header->e_shnum * sizeof(Elf64_Shdr),
			  header->e_shoff))
		return false;
	const Elf64_Shdr *names = &cut->sections[header->e_shstrndx];
	size_t names_size = MIN(names->sh_size, sizeof cut->names - 1);
	cut->names[names_size] = 0;
	if (!read_exactly(from, cut->names, names_size, names->sh_offset))
		return false;

	cut->has_symtab = false;
	cut->size = end_of_headers(header) + header->e_shnum * sizeof(Elf64_Shdr) + ALIGNMENT;
	for (Elf64_Shdr *section = cut->sections + 1; section < cut->sections + header->e_shnum;
	     section++) {
		cut->has_symtab |= section->sh_type == SHT_SYMTAB;
		if (is_kept(cut, section))
			cut->size += MIN(section->sh_size, UINT32_MAX) + ALIGNMENT;
		else
			section->sh_type = SHT_NOBITS;
	}
	return true;
}

static bool write_exactly(int fd, const void *bytes, size_t size, uint64_t offset)
{
	return sys(SYS_pwrite64, fd, bytes, size, offset) == (long)size;
}

bool cut_elf_write(struct cut_elf *cut, int from, int to)
{
	Elf64_Ehdr *header = &cut->header;
	uint64_t end = end_of_headers(header);
	if (!copy_range(to, sizeof *header, from, header->e_phoff, end - sizeof *header))
		return false;
	for (Elf64_Shdr *section = cut->sections + 1; section < cut->sections + header->e_shnum;
	     section++) {
		uint64_t size = section->sh_type == SHT_NOBITS ? 0 : section->sh_size;
		end = round_up(end, ALIGNMENT);
		if (size && !copy_range(to, end, from, section->sh_offset, size))
			return false;
		section->sh_offset = end;
		end += size;
	}
	header->e_phoff = sizeof *header;
	header->e_shoff = round_up(end, ALIGNMENT);
	return write_exactly(to, cut->sections, header->e_shnum * sizeof(Elf64_Shdr),
			     header->e_shoff) &&
	       write_exactly(to, header, sizeof *header, 0);
}
