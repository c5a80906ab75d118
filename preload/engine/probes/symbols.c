#include "engine/probes/symbols.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "base/elf_image.h"
#include "base/sys.h"
#include "base/text.h"
#include "self/private_fds.h"

enum { HIDDEN_VERSION = 0x8000 };

struct scan {
	const char *path;
	const struct probe_spec *spec;
	struct probe_answer *answer;
	const char *bytes;
	uint64_t size;
	const Elf64_Shdr *sections;
	size_t section_count;
	bool has_clones, has_dwarf;
};

static long map_file(void *argument)
{
	struct scan *scan = argument;
	struct stat status = {0};
	long fd = sys(SYS_openat, AT_FDCWD, scan->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return fd;
	sys(SYS_fstat, fd, &status);
	scan->size = status.st_size;
	long address = sys(SYS_mmap, 0, scan->size, PROT_READ, MAP_PRIVATE, fd, 0);
	sys(SYS_close, fd);
	return address;
}

static const void *bytes_at(const struct scan *scan, uint64_t offset, uint64_t size)
{
	return offset <= scan->size && size <= scan->size - offset ? scan->bytes + offset : NULL;
}

static const void *content_of(const struct scan *scan, const Elf64_Shdr *section)
{
	return section ? bytes_at(scan, section->sh_offset, section->sh_size) : NULL;
}

/* "" unless the table is sound. */
static const char *string_in(const struct scan *scan, size_t table, uint64_t offset)
{
	const Elf64_Shdr *section = table < scan->section_count ? &scan->sections[table] : NULL;
	const char *text = content_of(scan, section);
	return text && offset < section->sh_size && !text[section->sh_size - 1] ? text + offset
										: "";
}

static const Elf64_Shdr *section_of_type(const struct scan *scan, uint32_t type)
{
	for (size_t i = 0; i < scan->section_count; i++)
		if (scan->sections[i].sh_type == type)
			return &scan->sections[i];
	return NULL;
}

static void scan_table(struct scan *scan, const Elf64_Shdr *table, const Elf64_Shdr *version_table)
{
	const Elf64_Sym *symbols = content_of(scan, table);
	const Elf64_Half *versions = content_of(scan, version_table);
	for (size_t i = 0; symbols && i < table->sh_size / sizeof *symbols; i++) {
		int type = ELF64_ST_TYPE(symbols[i].st_info);
		if (symbols[i].st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC))
			continue;
		const char *rest = text_after(string_in(scan, table->sh_link, symbols[i].st_name),
					      scan->spec->function);
		bool is_old = versions && i < version_table->sh_size / sizeof *versions &&
			      versions[i] & HIDDEN_VERSION;
		if (rest && !is_old && (!*rest || text_after(rest, "@@")))
			probe_answer_add(scan->answer, scan->spec, symbols[i].st_value,
					 type == STT_GNU_IFUNC);
		scan->has_clones |= rest && *rest == '.' && !text_after(rest, ".cold");
	}
}

/* Returns false unless the file has sections and is laid out like what is loaded. */
static bool scan_file(struct scan *scan, const struct link_map *map)
{
	const Elf64_Ehdr *header = bytes_at(scan, 0, sizeof *header);
	if (!header || !elf_has_magic(header))
		return false;
	scan->sections = bytes_at(scan, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
	scan->section_count = scan->sections ? header->e_shnum : 0;
	const Elf64_Shdr *dynamic = section_of_type(scan, SHT_DYNAMIC);
	if (!dynamic || map->l_addr + dynamic->sh_addr != (uint64_t)map->l_ld)
		return false;
	scan_table(scan, section_of_type(scan, SHT_DYNSYM), section_of_type(scan, SHT_GNU_versym));
	scan_table(scan, section_of_type(scan, SHT_SYMTAB), NULL);
	for (size_t i = 0; i < scan->section_count; i++)
		scan->has_dwarf |=
			!strcmp(string_in(scan, header->e_shstrndx, scan->sections[i].sh_name),
				".debug_info");
	return true;
}

bool probe_find_symbols(const struct link_map *map, const char *path, const struct probe_spec *spec,
			struct probe_answer *answer)
{
	struct scan scan = {.path = path, .spec = spec, .answer = answer};
	long address = with_private_fds(map_file, &scan);
	bool was_read = false;
	if (!sys_failed(address)) {
		scan.bytes = (const char *)address;
		was_read = scan_file(&scan, map);
		sys(SYS_munmap, address, scan.size);
	}
	void *exported = was_read ? NULL : elf_function(map->l_ld, map->l_addr, spec->function);
	if (exported)
		probe_answer_add(answer, spec, (uint64_t)exported - map->l_addr, false);
	return scan.has_clones || (scan.has_dwarf && answer->site_count);
}
