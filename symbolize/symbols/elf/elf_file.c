#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <unistd.h>

#include "symbols/elf/inflate.h"
#include "symbols/elf/regular_file.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

__attribute__((constructor)) static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct elf_file *finish_opening(struct elf_file *file)
{
	GElf_Ehdr header;
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &header) ||
	    header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    elf_getshdrstrndx(file->elf, &file->section_names)) {
		elf_file_close(file);
		errno = ENOEXEC;
		return NULL;
	}
	file->machine = header.e_machine;
	const void *build_id;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &build_id);
	if (size > 0)
		file->build_id = (struct byte_span){build_id, (size_t)size};
	return file;
}

static uint64_t timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

struct elf_file *elf_file_open(const char *path)
{
	struct stat status;
	int fd = regular_file_open(path, &status);
	if (fd < 0)
		return NULL;
	struct elf_file *file = xcalloc(1, sizeof *file);
	file->path = xstrdup(path);
	file->fd = fd;
	file->size = (uint64_t)status.st_size;
	file->mtime_ns = timespec_ns(status.st_mtim);
	file->ctime_ns = timespec_ns(status.st_ctim);
	/* A private mapping, because section headers are rewritten as sections are inflated. */
	file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	return finish_opening(file);
}

struct elf_file *elf_file_from_image(const char *name, void *image, size_t size)
{
	struct elf_file *file = xcalloc(1, sizeof *file);
	file->path = xstrdup(name);
	file->fd = -1;
	file->size = size;
	*vector_add(&file->buffers) = image;
	file->elf = elf_memory(image, size);
	return finish_opening(file);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	for (size_t i = 0; i < file->buffers.count; i++)
		free(file->buffers.at[i]);
	vector_free(&file->buffers);
	free(file->path);
	free(file);
}

bool elf_file_next_section(struct elf_file *file, struct elf_section *section)
{
	while ((section->handle = elf_nextscn(file->elf, section->handle))) {
		if (!gelf_getshdr(section->handle, &section->header) ||
		    section->header.sh_type == SHT_NOBITS || !section->header.sh_size)
			continue;
		section->name = elf_strptr(file->elf, file->section_names, section->header.sh_name);
		if (section->name)
			return true;
	}
	return false;
}

bool elf_file_find_section(struct elf_file *file, const char *name, struct elf_section *section)
{
	for (struct elf_section each = {0}; elf_file_next_section(file, &each);) {
		if (strcmp(each.name, name) != 0)
			continue;
		if (section)
			*section = each;
		return true;
	}
	return false;
}

/* libelf inflates with zlib, at a third of libdeflate's speed, and before 0.189 knows no zstd. */
static bool inflate_section(struct elf_file *file, struct elf_section *section, Elf_Data *data)
{
	GElf_Chdr header;
	if (!gelf_getchdr(section->handle, &header))
		return false;
	struct scanner in = scanner_at((struct byte_span){data->d_buf, data->d_size},
				       gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
	struct byte_span input = scan_span(&in, scanner_left(&in));
	/* Any number of section headers can point at the same compressed bytes. */
	if ((file->compressed_size += input.size) > file->size)
		return false;
	void *content = NULL;
	if (header.ch_type == ELFCOMPRESS_ZLIB)
		content = inflate_zlib(input, header.ch_size);
	else if (header.ch_type == ELFCOMPRESS_ZSTD)
		content = inflate_zstd(input, header.ch_size);
	if (!content)
		return false;
	*vector_add(&file->buffers) = content;
	data->d_buf = content;
	data->d_size = section->header.sh_size = header.ch_size;
	data->d_type = ELF_T_BYTE;
	section->header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	return gelf_update_shdr(section->handle, &section->header);
}

struct byte_span elf_section_content(struct elf_file *file, struct elf_section *section)
{
	Elf_Data *data = elf_getdata(section->handle, NULL);
	if (!data || !data->d_buf ||
	    (section->header.sh_flags & SHF_COMPRESSED && !inflate_section(file, section, data))) {
		elf_section_hide(section);
		return (struct byte_span){0};
	}
	return (struct byte_span){data->d_buf, data->d_size};
}

struct byte_span elf_file_content(struct elf_file *file, const char *name)
{
	struct elf_section section;
	if (!elf_file_find_section(file, name, &section))
		return (struct byte_span){0};
	return elf_section_content(file, &section);
}

void elf_section_hide(struct elf_section *section)
{
	section->header.sh_type = SHT_NOBITS;
	section->header.sh_name = 0; /* libdw tells a .dwo from a plain file by names alone */
	gelf_update_shdr(section->handle, &section->header);
}

struct byte_span elf_file_bytes_at(struct elf_file *file, uint64_t elf_addr)
{
	for (struct elf_section each = {0}; elf_file_next_section(file, &each);) {
		uint64_t offset = elf_addr - each.header.sh_addr;
		if (each.header.sh_flags & SHF_ALLOC && offset < each.header.sh_size) {
			struct scanner in = scanner_at(elf_section_content(file, &each), offset);
			return scan_span(&in, scanner_left(&in));
		}
	}
	return (struct byte_span){0};
}

bool elf_file_next_relative(struct elf_file *file, struct relative_relocations *each)
{
	uint64_t type = file->machine == EM_X86_64 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE;
	for (;;) {
		for (GElf_Rela entry; gelf_getrela(each->data, each->index++, &entry);) {
			each->elf_addr = entry.r_offset;
			each->value = (uint64_t)entry.r_addend;
			if (entry.r_info == type)
				return true;
		}
		if (!elf_file_next_section(file, &each->section))
			return false;
		bool has_relocations = each->section.header.sh_type == SHT_RELA;
		each->data = has_relocations ? elf_getdata(each->section.handle, NULL) : NULL;
		each->index = 0;
	}
}

bool elf_file_has_code(struct elf_file *file)
{
	/* Debug files and saved names keep the section headers, and saved names the PLT too. */
	if (!elf_nextscn(file->elf, NULL))
		return true;
	for (struct elf_section each = {0}; elf_file_next_section(file, &each);)
		if (each.header.sh_flags & SHF_EXECINSTR && !strstr(each.name, "plt"))
			return true;
	return false;
}

bool elf_file_has_dwarf(struct elf_file *file)
{
	return elf_file_find_section(file, ".debug_info", NULL) ||
	       elf_file_find_section(file, ".zdebug_info", NULL);
}
