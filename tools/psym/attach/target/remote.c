/* Keeps the list of a process's code true through its mmaps. */
#include "psym/attach/target/remote.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "capture/runtimes/runtimes.h"
#include "psym/attach/proc.h"

#define DELETED " (deleted)"

enum { MOST_UNUSED_FILES = 32 };

void remote_open(struct remote *remote, mapped_files *files, struct memory_cache *memory, pid_t pid,
		 int root_fd)
{
	struct target *target = &remote->target;
	remote->files = files;
	remote->memory = memory;
	remote->root_fd = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);
	snprintf(remote->root, sizeof remote->root, "/proc/self/fd/%d", remote->root_fd);
	snprintf(target->proc, sizeof target->proc, "/proc/%d", pid);
	target->ops = &remote_ops;
	target->pid = pid;
	target->root = remote->root;
	target->page_size = (uint64_t)getpagesize();
}

/* The index of the first range that ends above the address. */
static size_t first_above(const struct remote *remote, uint64_t runtime_addr)
{
	size_t low = 0, high = remote->ranges.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (remote->ranges.at[middle].end <= runtime_addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct code_range *remote_range_at(const struct remote *remote, uint64_t runtime_addr)
{
	size_t index = first_above(remote, runtime_addr);
	return index < remote->ranges.count && remote->ranges.at[index].start <= runtime_addr
		       ? &remote->ranges.at[index]
		       : NULL;
}

/* Inserts a copy of the part of the range from start to end. */
static void insert(struct remote *remote, struct code_range range, uint64_t start, uint64_t end)
{
	if (start >= end)
		return;
	range.file_offset += start - range.start;
	range.start = start;
	range.end = end;
	range.path = range.path ? xstrdup(range.path) : NULL;
	range.module = NULL;
	size_t index = first_above(remote, start), after = remote->ranges.count - index;
	struct code_range *place = vector_add(&remote->ranges) - after;
	memmove(place + 1, place, after * sizeof *place);
	*place = range;
}

static void clear(struct remote *remote, uint64_t start, uint64_t end)
{
	for (size_t index; (index = first_above(remote, start)) < remote->ranges.count &&
			   remote->ranges.at[index].start < end;) {
		struct code_range *place = &remote->ranges.at[index], old = *place;
		memmove(place, place + 1, (--remote->ranges.count - index) * sizeof *place);
		insert(remote, old, old.start, start);
		insert(remote, old, end, old.end);
		free(old.path);
	}
}

/* A module may refer to its file until the log is closed. */
static void use_file(struct remote *remote, struct mapped_file *file)
{
	for (size_t i = 0; i < remote->used_files.count; i++)
		if (remote->used_files.at[i] == file)
			return;
	file->user_count++;
	*vector_add(&remote->used_files) = file;
}

/* The kernel gives every 64-bit process the same one. */
static struct mapped_file *own_vdso(void)
{
	static struct mapped_file vdso = {.fd = -1};
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	vdso.bytes = (const uint8_t *)header;
	vdso.size = header ? header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) : 0;
	return &vdso;
}

/* Runtimes keep generated code in these too, to map it twice. */
static bool is_shared_memory(const char *path)
{
	static const char *const starts[] = {"/memfd:", "/dev/", "/SYSV", "/anon_hugepage"};
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (!strncmp(path, starts[i], strlen(starts[i])))
			return true;
	return false;
}

static void identify(struct remote *remote, struct code_range *range, struct mapping mapping,
		     uint64_t realtime_ns)
{
	char *path = xstrdup(mapping.path), *end = strchr(path, 0);
	if (end - path > (ptrdiff_t)strlen(DELETED) && !strcmp(end - strlen(DELETED), DELETED))
		*(end - strlen(DELETED)) = 0;
	mapping.path = path;
	range->file = mapped_files_open(remote->files, &remote->target, &mapping, realtime_ns);
	size_t segment_count;
	if (range->file ? !mapped_file_segments(range->file, &segment_count)
			: is_shared_memory(path)) {
		range->file = NULL;
		free(path);
		return;
	}
	range->path = path;
	remote->program_inode = remote->program_inode ?: (uint32_t)mapping.inode;
	if (remote->program_inode == (uint32_t)mapping.inode)
		range->flags = LOG_MODULE_MAIN;
}

/* Whether one range already says all that the mapping does, if its inode is still that file's. */
static const struct code_range *range_like(const struct remote *remote,
					   const struct mapping *mapping)
{
	const struct code_range *old = remote_range_at(remote, mapping->start);
	bool is_alike = old && old->end >= mapping->end && old->inode == mapping->inode &&
			(!old->inode ||
			 old->start - old->file_offset == mapping->start - mapping->file_offset);
	return is_alike ? old : NULL;
}

void remote_add_mapping(struct remote *remote, const struct mapping *mapping, uint64_t realtime_ns)
{
	struct code_range range = {.start = mapping->start,
				   .end = mapping->end,
				   .file_offset = mapping->file_offset,
				   .inode = mapping->inode};
	if (!strcmp(mapping->path, "[vdso]")) {
		range.path = xstrdup(mapping->path);
		range.file = own_vdso();
		range.flags = LOG_MODULE_VDSO;
	} else if (mapping->inode) {
		identify(remote, &range, *mapping, realtime_ns);
	}
	if (range.file)
		use_file(remote, range.file);
	const struct code_range *old = range_like(remote, mapping);
	if (!old || old->file != range.file) {
		clear(remote, range.start, range.end);
		insert(remote, range, range.start, range.end);
		remote_note_roots(remote, &range);
	}
	free(range.path);
}

/* What is mapped at this moment cannot have given its inode to another file. */
static void add_listed(void *remote, const struct mapping *mapping)
{
	if (!range_like(remote, mapping))
		remote_add_mapping(remote, mapping, UINT64_MAX);
}

void remote_load_mappings(struct remote *remote)
{
	/* Once the first thread has ended, only the others show the process's memory. */
	struct target *target = &remote->target;
	pid_list threads = proc_threads(target->pid);
	if (threads.count)
		target->pid = threads.at[0];
	vector_free(&threads);
	snprintf(target->proc, sizeof target->proc, "/proc/%d", target->pid);
	AUTO_FREE char *program = xformat("%s/exe", target->proc);
	struct stat status;
	if (!stat(program, &status))
		remote->program_inode = (uint32_t)status.st_ino;
	mappings_visit(target->proc, add_listed, remote);
}

void remote_inherit(struct remote *remote, const struct remote *parent)
{
	for (size_t i = 0; i < parent->ranges.count; i++) {
		const struct code_range *range = &parent->ranges.at[i];
		insert(remote, *range, range->start, range->end);
		if (range->file)
			use_file(remote, range->file);
	}
	remote->program_inode = parent->program_inode;
	remote->loader_entry = parent->loader_entry;
	remote->target.roots = parent->target.roots;
}

void remote_close(struct remote *remote)
{
	runtimes_free(&remote->target);
	target_free(&remote->target);
	for (size_t i = 0; i < remote->ranges.count; i++)
		free(remote->ranges.at[i].path);
	for (size_t i = 0; i < remote->used_files.count; i++)
		remote->used_files.at[i]->user_count--;
	mapped_files_trim(remote->files, MOST_UNUSED_FILES);
	vector_free(&remote->ranges);
	vector_free(&remote->used_files);
	close(remote->root_fd);
}
