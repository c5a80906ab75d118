/* The operations of a remote target: its memory, and a module for each range that stacks meet. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/elf_image.h"
#include "capture/modules/view.h"
#include "psym/attach/target/remote.h"

/* Only a seccomp filter keeps a process from reading its own memory. */
static bool is_reading_filtered(void)
{
	char byte = 0, copy;
	return read_process_memory(getpid(), (uintptr_t)&byte, &copy, 1);
}

static bool read_memory(struct target *target, uint64_t runtime_addr, void *buffer, size_t size)
{
	struct remote *remote = (struct remote *)target;
	int error = memory_cache_read(remote->memory, target->pid, runtime_addr, buffer, size);
	bool is_refused = error == EPERM || error == EACCES || error == ENOSYS;
	if (is_refused && !(remote->log_flags & LOG_FLAG_MEMORY_REFUSED))
		remote->log_flags |= LOG_FLAG_MEMORY_REFUSED |
				     (is_reading_filtered() ? LOG_FLAG_MEMORY_FILTERED : 0);
	return !error;
}

static bool has_code_at(struct target *target, uint64_t runtime_addr)
{
	return remote_range_at((struct remote *)target, runtime_addr);
}

/* The mapping starts at a page, which may also hold the end of the segment before. */
static bool find_bias(const struct code_range *range, uint64_t *bias)
{
	size_t count = 0;
	const Elf64_Phdr *segments = range->file ? mapped_file_segments(range->file, &count) : NULL;
	for (size_t i = 0; i < count; i++) {
		const Elf64_Phdr *at = &segments[i];
		if (at->p_type == PT_LOAD && at->p_flags & PF_X &&
		    range->file_offset < at->p_offset + at->p_filesz &&
		    range->file_offset + (range->end - range->start) > at->p_offset) {
			*bias = range->start - range->file_offset + at->p_offset - at->p_vaddr;
			return true;
		}
	}
	return false;
}

static bool is_called(const struct code_range *range, const char *start)
{
	return !strncmp(basename(range->path), start, strlen(start));
}

static bool is_loader(const struct code_range *range)
{
	return is_called(range, "ld-");
}

void remote_note_roots(struct remote *remote, const struct code_range *range)
{
	uint64_t bias;
	if (!find_bias(range, &bias))
		return;
	uint64_t entry = bias + ((const Elf64_Ehdr *)range->file->bytes)->e_entry;
	if (range->flags & LOG_MODULE_MAIN) {
		struct elf_image image = {.bias = bias};
		image.headers = mapped_file_segments(range->file, &image.header_count);
		remote->names_loader = elf_segment(&image, PT_INTERP);
		remote->target.roots.entry = entry;
	}
	remote->has_recorder |= is_called(range, "libpsamp");
	if (is_loader(range)) {
		remote->target.roots.loader = range->start;
		remote->loader_entry = entry;
	}
}

static void describe(struct module *module, const struct code_range *range, uint64_t page_size)
{
	uint64_t bias;
	module->flags = range->flags | (range->flags & LOG_MODULE_VDSO ? 0 : LOG_MODULE_NO_FILE);
	if (find_bias(range, &bias)) {
		size_t count;
		const Elf64_Phdr *segments = mapped_file_segments(range->file, &count);
		module_describe(module, segments, count, bias, page_size, range->file->bytes,
				range->file->size);
		module->handle = range->file;
		if (range->file->fd >= 0)
			module_set_file(module, range->file->fd, &range->file->status);
	} else {
		/* All that is known is the offset in the file. */
		module->bias = range->start - range->file_offset;
		module->loads[module->load_count++] =
			(struct module_load){.elf_addr = range->file_offset,
					     .size = range->end - range->start,
					     .file_offset = range->file_offset,
					     .flags = PF_X};
	}
	/* V8 maps a part of its program a second time, in the midst of generated code. */
	module->start = range->start;
	module->size = range->end - range->start;
	module->starts_threads = is_loader(range) || is_called(range, "libc.so") ||
				 is_called(range, "libc-2") || is_called(range, "libpthread");
	module_set_path(module, range->path);
}

static struct module *find_module(struct module_view *view, uint64_t runtime_addr, bool is_live)
{
	(void)is_live;
	struct remote *remote = (struct remote *)view->target;
	struct code_range *range = remote_range_at(remote, runtime_addr);
	if (!range || !range->path || range->module)
		return range ? range->module : NULL;
	range->module = module_table_add(&view->target->modules);
	view->unsure = !range->module;
	if (range->module) {
		describe(range->module, range, view->target->page_size);
		module_table_set_loaded(&view->target->modules, range->module, true);
		remote->has_go |= range->module->is_go;
	}
	return range->module;
}

static int open_module(const struct target *target, const struct module *module)
{
	(void)target;
	const struct mapped_file *file = module->handle;
	int fd = file ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : -1;
	return fd < 0 ? -ENOENT : fd;
}

static long run_job(long (*job)(void *), void *argument)
{
	return job(argument);
}

const struct target_ops remote_ops = {
	.read = read_memory,
	.can_read = has_code_at,
	.find_module = find_module,
	.open_module = open_module,
	.with_fds = run_job,
};
