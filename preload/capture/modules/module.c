#include "capture/modules/module.h"

#include <string.h>

#include "base/elf_image.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/modules/elf_source.h"

enum { GO_BUILD_ID_NOTE = 4 };

const struct module_load *module_load_at(const struct module *module, uint64_t runtime_addr)
{
	for (const struct module_load *load = module->loads;
	     load < module->loads + module->load_count; load++)
		if (runtime_addr - module->bias - load->elf_addr < load->size)
			return load;
	return NULL;
}

bool module_covers(const struct module *module, uint64_t runtime_addr, uint32_t flags)
{
	const struct module_load *load = module_load_at(module, runtime_addr);
	return load && (load->flags & flags) == flags;
}

const uint8_t *module_bytes(const struct module *module, uint64_t runtime_addr, uint64_t size)
{
	const struct module_load *load = module_load_at(module, runtime_addr);
	if (!load)
		return NULL;
	uint64_t within = runtime_addr - module->bias - load->elf_addr;
	return within < load->byte_count && size <= load->byte_count - within ? load->bytes + within
									      : NULL;
}

/* Other mappings, even the vDSO, come to lie in the gap between the code and the data. */
static uint64_t end_elf_addr(const struct module *module, uint64_t page_size)
{
	size_t last = module->load_count - 1;
	for (size_t i = last; i && !(module->loads[i].flags & PF_X); i--) {
		const struct module_load *before = &module->loads[i - 1];
		if (round_up(before->elf_addr + before->size, page_size) <
		    (module->loads[i].elf_addr & -page_size))
			last = i - 1;
	}
	return module->loads[last].elf_addr + module->loads[last].size;
}

static void add_load(struct module *module, const Elf64_Phdr *segment, const uint8_t *file,
		     uint64_t file_size)
{
	struct module_load *load = &module->loads[module->load_count++];
	*load = (struct module_load){.elf_addr = segment->p_vaddr,
				     .size = segment->p_memsz,
				     .file_offset = segment->p_offset,
				     .flags = segment->p_flags};
	if (file && segment->p_offset < file_size) {
		load->bytes = file + segment->p_offset;
		load->byte_count = MIN(segment->p_filesz, file_size - segment->p_offset);
	} else if (!file && segment->p_flags & PF_R) {
		load->bytes = (const uint8_t *)(module->bias + segment->p_vaddr);
		load->byte_count = segment->p_memsz;
	}
}

static void read_notes(struct module *module, const Elf64_Phdr *segment)
{
	uint64_t runtime_addr = module->bias + segment->p_vaddr;
	const uint8_t *notes = module_bytes(module, runtime_addr, segment->p_filesz);
	size_t size;
	if (!notes || !range_is_readable(notes, segment->p_filesz))
		return;
	module->is_go |= elf_note(notes, segment, "Go", GO_BUILD_ID_NOTE, &size) != NULL;
	const uint8_t *build_id = elf_note(notes, segment, "GNU", NT_GNU_BUILD_ID, &size);
	if (build_id && size <= LOG_MAX_BUILD_ID && !module->build_id_size) {
		memcpy(module->build_id, build_id, module->build_id_size = size);
		module->build_id_addr = runtime_addr + (build_id - notes);
	}
}

void module_describe(struct module *module, const Elf64_Phdr *headers, size_t header_count,
		     uint64_t bias, uint64_t page_size, const uint8_t *file, uint64_t file_size)
{
	module->bias = bias;
	for (const Elf64_Phdr *at = headers; at < headers + header_count; at++) {
		if (at->p_type == PT_GNU_EH_FRAME)
			module->frame_table = bias + at->p_vaddr;
		if (at->p_type == PT_DYNAMIC)
			module->dynamic = bias + at->p_vaddr;
		if (at->p_type == PT_LOAD && module->load_count < MAX_LOADS)
			add_load(module, at, file, file_size);
	}
	module->start = (bias + module->loads->elf_addr) & -page_size;
	uint64_t end = module->load_count ? bias + end_elf_addr(module, page_size) : module->start;
	module->size = MIN(end - module->start, (1ull << FRAME_OFFSET_BITS) - 1);
	for (const Elf64_Phdr *at = headers; at < headers + header_count; at++)
		if (at->p_type == PT_NOTE)
			read_notes(module, at);
	module->seen_ns = clock_ns(CLOCK_MONOTONIC);
}

void module_set_path(struct module *module, const char *path)
{
	size_t length = strlen(path);
	FORMAT(module->path, "%s", path + length - MIN(length, MAX_MODULE_PATH));
}

void module_set_file(struct module *module, int fd, const struct stat *status)
{
	if (!module->build_id_size)
		module->content_hash =
			elf_source_hash((struct elf_source){.fd = fd}, status->st_size);
	module->file_size = status->st_size;
	module->mtime_ns = timespec_ns(status->st_mtim);
	module->device = status->st_dev;
	module->inode = status->st_ino;
	module->flags &= ~LOG_MODULE_NO_FILE;
}

int module_reopen(const struct module *module, const char *path)
{
	struct stat status;
	int fd = open_regular(path, &status);
	if (fd < 0 || (status.st_dev == module->device && status.st_ino == module->inode &&
		       timespec_ns(status.st_mtim) == module->mtime_ns &&
		       (module->build_id_size ||
			module->content_hash ==
				elf_source_hash((struct elf_source){.fd = fd}, status.st_size))))
		return fd;
	sys(SYS_close, fd);
	return -ESTALE;
}
