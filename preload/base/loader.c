#include "base/loader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arch.h"
#include "base/elf_image.h"
#include "base/sys.h"

enum { MAX_HEADERS = 16, PACKED_SIZE_TAG = 35, PACKED_TAG = 36 /* DT_RELRSZ and DT_RELR */ };

static bool map_segment(int fd, const struct private_object *object, const Elf64_Phdr *segment)
{
	int protection = (segment->p_flags & PF_W ? PROT_WRITE : 0) |
			 (segment->p_flags & PF_X ? PROT_EXEC : 0) | PROT_READ;
	uint64_t start = object->bias + segment->p_vaddr, end = start + segment->p_filesz;
	uint64_t slack = start & (object->page_size - 1);
	if (sys_failed(sys(SYS_mmap, start - slack, end - start + slack, protection,
			   MAP_PRIVATE | MAP_FIXED, fd, segment->p_offset - slack)))
		return false;
	if (segment->p_memsz > segment->p_filesz && protection & PROT_WRITE)
		memset((void *)end, 0, round_up(end, object->page_size) - end);
	return true;
}

static bool map_segments(int fd, struct private_object *object)
{
	Elf64_Ehdr header;
	Elf64_Phdr headers[MAX_HEADERS];
	struct stat status;
	if (!read_exactly(fd, &header, sizeof header, 0) || !elf_has_magic(&header) ||
	    header.e_machine != arch.machine || header.e_type != ET_DYN ||
	    header.e_phnum > MAX_HEADERS || sys(SYS_fstat, fd, &status) < 0 ||
	    !read_exactly(fd, headers, header.e_phnum * sizeof *headers, header.e_phoff))
		return false;
	const Elf64_Phdr *end = headers + header.e_phnum;
	const Elf64_Phdr *dynamic =
		elf_segment(&(struct elf_image){0, headers, header.e_phnum}, PT_DYNAMIC);
	uint64_t size = 0;
	for (const Elf64_Phdr *at = headers; at < end; at++) {
		if (at->p_offset + at->p_filesz > (uint64_t)status.st_size)
			return false;
		size = MAX(size, at->p_vaddr + at->p_memsz);
	}
	if (!dynamic || !(object->bias = (uint64_t)map_memory(size)))
		return false;
	object->dynamic = (const Elf64_Dyn *)(object->bias + dynamic->p_vaddr);
	for (const Elf64_Phdr *at = headers; at < end; at++)
		if (at->p_type == PT_LOAD && !map_segment(fd, object, at)) {
			unmap_memory((void *)object->bias, size);
			return false;
		}
	return true;
}

static const void *table(const struct private_object *object, int64_t tag)
{
	return elf_dynamic_address(object->dynamic, object->bias, tag);
}

static void relocate(const struct private_object *object, int64_t tag, int64_t size_tag,
		     void *(*bind)(const char *, bool))
{
	const Elf64_Rela *entries = table(object, tag);
	const Elf64_Sym *symbols = table(object, DT_SYMTAB);
	const char *names = table(object, DT_STRTAB);
	for (size_t i = 0; i < elf_dynamic_value(object->dynamic, size_tag) / sizeof *entries;
	     i++) {
		uint64_t *place = (uint64_t *)(object->bias + entries[i].r_offset);
		unsigned type = ELF64_R_TYPE(entries[i].r_info);
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
		if (type == arch.relative_relocation)
			*place = object->bias + entries[i].r_addend;
		for (size_t j = 0; j < COUNT_OF(arch.symbol_relocations); j++) {
			if (type != arch.symbol_relocations[j])
				continue;
			bool is_weak = ELF64_ST_BIND(symbol->st_info) == STB_WEAK;
			*place = entries[i].r_addend +
				 (symbol->st_shndx == SHN_UNDEF
					  ? (uint64_t)bind(names + symbol->st_name, is_weak)
					  : object->bias + symbol->st_value);
		}
	}
}

/* An even entry is an address; an odd one is a bitmap of the 63 words that follow. */
static void relocate_packed(const struct private_object *object)
{
	const uint64_t *entries = table(object, PACKED_TAG);
	uint64_t *next = (uint64_t *)object->bias;
	for (size_t i = 0;
	     i < elf_dynamic_value(object->dynamic, PACKED_SIZE_TAG) / sizeof *entries; i++) {
		bool is_bitmap = entries[i] & 1;
		if (!is_bitmap)
			next = (uint64_t *)(object->bias + entries[i]);
		for (uint64_t bits = is_bitmap ? entries[i] >> 1 : 1; bits; bits &= bits - 1)
			next[__builtin_ctzll(bits)] += object->bias;
		next += is_bitmap ? 63 : 1;
	}
}

bool loader_load(const char *path, void *(*bind)(const char *name, bool is_weak),
		 struct private_object *object)
{
	long fd = sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return false;
	bool mapped = map_segments(fd, object);
	sys(SYS_close, fd);
	if (!mapped)
		return false;
	relocate(object, DT_RELA, DT_RELASZ, bind);
	relocate(object, DT_JMPREL, DT_PLTRELSZ, bind);
	relocate_packed(object);
	return true;
}
