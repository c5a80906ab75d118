#include "capture/modules/deleted_file.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/elf_image.h"
#include "base/sys.h"

/* MREMAP_DONTUNMAP and MADV_COLD, which old headers lack. */
enum { KEEP_OLD_MAPPING = 4, DEACTIVATE = 20 };

/* The duplicate takes the page along, and the old mapping reads it from the file again. */
static bool is_unchanged_file_page(uint64_t address, uint64_t page_size)
{
	enum { FILE_PAGE_BIT = 61 };
	uint64_t entry;
	long fd = sys(SYS_openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	bool is_read = read_exactly(fd, &entry, sizeof entry, address / page_size * sizeof entry);
	sys(SYS_close, fd);
	return is_read && entry >> FILE_PAGE_BIT & 1;
}

/* Duplicating a mapping would unlock it. The kernel refuses this hint for locked memory. */
static bool is_unlocked(uint64_t address, uint64_t page_size)
{
	return sys(SYS_madvise, address, page_size, DEACTIVATE) == 0;
}

bool deleted_file_map(struct deleted_file *file, const struct module *module, uint64_t page_size)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->start;
	if (module->loads->file_offset || module->loads->flags & PF_W ||
	    !range_is_readable(header, sizeof *header) || !elf_has_magic(header) ||
	    !header->e_shnum || !is_unchanged_file_page(module->start, page_size) ||
	    !is_unlocked(module->start, page_size))
		return false;
	file->size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
	long page =
		sys(SYS_mremap, header, page_size, page_size, MREMAP_MAYMOVE | KEEP_OLD_MAPPING);
	if (sys_failed(page))
		return false;
	file->start = sys(SYS_mremap, page, page_size, file->size, MREMAP_MAYMOVE);
	if (sys_failed(file->start))
		sys(SYS_munmap, page, page_size);
	return !sys_failed(file->start);
}

void deleted_file_unmap(const struct deleted_file *file)
{
	sys(SYS_munmap, file->start, file->size);
}
