#include "capture/unwind/fde_index.h"

#include <string.h>

#include "base/sys.h"
#include "capture/modules/elf_source.h"
#include "capture/unwind/fde.h"

enum { LARGEST_SECTION = 64 << 20, SMALLEST_FDE = 12 };

struct indexing {
	const struct target *target;
	const struct module *module;
	struct fde_index *index;
};

static void add_rows(struct fde_index *index, const struct module *module, bool is_debug)
{
	const struct cfi_section section = fde_index_section(index, module, is_debug);
	const size_t size = section.end - section.start;
	struct cfi_function function;
	uint32_t length;
	for (size_t at = 0; at + SMALLEST_FDE <= size; at += sizeof length + length) {
		memcpy(&length, section.start + at, sizeof length);
		/* The linker leaves the FDEs of discarded functions at address 0. */
		if (fde_read(&section, section.start + at, &function) &&
		    length + sizeof length >= SMALLEST_FDE && function.code.start != module->bias &&
		    function.code.start < function.code.end &&
		    module_covers(module, function.code.start, PF_X))
			index->rows[index->count++] =
				(struct fde_row){function.code.start, at, is_debug};
	}
}

static void sift_down(struct fde_row *rows, size_t at, size_t count)
{
	const struct fde_row row = rows[at];
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && rows[child + 1].start > rows[child].start;
		if (rows[child].start <= row.start)
			break;
		rows[at] = rows[child];
	}
	rows[at] = row;
}

/* Heapsort, since qsort allocates. */
static void sort_rows(struct fde_row *rows, size_t count)
{
	for (size_t at = count / 2; at--;)
		sift_down(rows, at, count);
	while (count-- > 1) {
		const struct fde_row highest = rows[0];
		rows[0] = rows[count];
		rows[count] = highest;
		sift_down(rows, 0, count);
	}
}

static Elf64_Shdr section_named(const struct elf_sections *sections, const char *name)
{
	const Elf64_Shdr *section = elf_section_named(sections, name);
	return section && section->sh_size <= LARGEST_SECTION ? *section : (Elf64_Shdr){0};
}

static struct fde_index *index_sections(const struct module *module,
					const struct elf_sections *sections, int fd)
{
	Elf64_Shdr debug = section_named(sections, ".debug_frame");
	Elf64_Shdr eh = section_named(sections, ".eh_frame");
	const uint8_t *eh_frame = module_bytes(module, module->bias + eh.sh_addr, eh.sh_size);
	if (!eh_frame || fde_has_table(module))
		eh.sh_size = 0;
	size_t most_rows = (debug.sh_size + eh.sh_size) / SMALLEST_FDE;
	size_t size = sizeof(struct fde_index) + most_rows * sizeof(struct fde_row) + debug.sh_size;
	struct fde_index *index = most_rows ? map_memory(size) : NULL;
	if (!index)
		return NULL;
	uint8_t *copy = (uint8_t *)(index->rows + most_rows);
	bool is_copied = read_exactly(fd, copy, debug.sh_size, debug.sh_offset);
	*index = (struct fde_index){.mapped_bytes = size,
				    .eh_frame = eh_frame,
				    .debug_frame = copy,
				    .eh_frame_addr = module->bias + eh.sh_addr,
				    .eh_frame_size = eh.sh_size,
				    .debug_frame_size = is_copied ? debug.sh_size : 0};
	add_rows(index, module, false);
	add_rows(index, module, true);
	sort_rows(index->rows, index->count);
	return index;
}

static long read_file(void *argument)
{
	struct indexing *job = argument;
	int fd = job->target->ops->open_module(job->target, job->module);
	if (fd < 0)
		return fd;
	struct elf_sections *sections = map_memory(sizeof *sections);
	if (sections && elf_sections_read(sections, (struct elf_source){.fd = fd}))
		job->index = index_sections(job->module, sections, fd);
	unmap_memory(sections, sizeof *sections);
	return sys(SYS_close, fd);
}

/* Go's frame pointers lead across its switches of stacks, which its .debug_frame does not. */
void fde_index_make(const struct target *target, const struct module *module)
{
	struct module *own = modules_by_id(target, module->id);
	struct indexing job = {target, module, NULL};
	struct fde_index *none = NULL;
	if (!own || own->is_indexed || own->is_go || own->flags & LOG_MODULE_VDSO)
		return;
	target->ops->with_fds(read_file, &job);
	if (job.index && !atomic_compare_exchange_strong(&own->fde_index, &none, job.index))
		unmap_memory(job.index, job.index->mapped_bytes);
	own->is_indexed = true;
}
