#include "capture/blocked/task_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "base/sys.h"
#include "base/text.h"

enum { EXIT_CODE_FIELD = 52 };

static void close_file(struct task_file *file)
{
	if (file->tid)
		sys(SYS_close, file->fd);
	file->tid = 0;
}

static long open_file(struct task_files *files, struct task_file *file, int tid, const char *name)
{
	char path[64];
	if (file->tid == tid)
		return file->fd;
	close_file(file);
	FORMAT(path, "%s/task/%d/%s", files->target->proc, tid, name);
	long fd = sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	if (fd == -EMFILE) {
		for (size_t i = 0; i < OPEN_TASK_FILES; i++) {
			close_file(&files->positions[i]);
			close_file(&files->delays[i]);
		}
		fd = sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	}
	if (fd >= 0)
		*file = (struct task_file){tid, fd};
	return fd;
}

/* Fills text. Returns its length or -errno. */
static long read_file(struct task_files *files, struct task_file *file, int tid, const char *name)
{
	long result = open_file(files, file, tid, name);
	if (result >= 0 &&
	    (result = sys(SYS_pread64, result, files->text, sizeof files->text - 1, 0)) < 0)
		close_file(file);
	files->text[MAX(result, 0)] = 0;
	return result;
}

static bool read_once(struct task_files *files, int tid, const char *name)
{
	struct task_file file = {0};
	long length = read_file(files, &file, tid, name);
	close_file(&file);
	return length > 0;
}

void task_files_init(struct task_files *files, const struct target *target, int memory_tid)
{
	memset(files, 0, offsetof(struct task_files, text));
	files->target = target;
	files->memory_tid = memory_tid;
}

void task_files_visit(const struct target *target, void (*visit)(void *context, int tid),
		      void *context)
{
	_Alignas(struct dirent64) char entries[SMALL_PAGE];
	FORMAT(entries, "%s/task", target->proc);
	long fd = sys(SYS_openat, AT_FDCWD, entries, O_RDONLY | O_CLOEXEC), size;
	if (fd < 0)
		return;
	while ((size = sys(SYS_getdents64, fd, entries, sizeof entries)) > 0)
		for (long at = 0; at < size;) {
			const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
			const char *name = entry->d_name;
			if (*name != '.')
				visit(context, text_number(&name, 10));
			at += entry->d_reclen;
		}
	sys(SYS_close, fd);
}

enum task_state task_files_position(struct task_files *files, int tid,
				    struct task_position *position)
{
	long length = read_file(files, &files->positions[tid % OPEN_TASK_FILES], tid, "syscall");
	if (length < 0)
		return length == -ESRCH ? TASK_RUNNABLE : TASK_HIDDEN;
	const char *at = text_after(files->text, "-1") ?: files->text;
	*position = (struct task_position){.syscall = at == files->text ? (long)text_number(&at, 10)
									: -1};
	for (size_t i = 0; (at = text_after(at, " 0x")); i++) {
		position->sp = position->pc;
		position->pc = text_number(&at, 16);
		if (i < COUNT_OF(position->arguments))
			position->arguments[i] = position->pc;
	}
	return position->pc ? TASK_BLOCKED : TASK_RUNNABLE;
}

bool task_files_delay(struct task_files *files, int tid, uint64_t *delay_ns)
{
	const char *at = files->text;
	if (read_file(files, &files->delays[tid % OPEN_TASK_FILES], tid, "schedstat") <= 0)
		return false;
	text_number(&at, 10);
	at += *at == ' ';
	*delay_ns = text_number(&at, 10);
	return true;
}

bool task_files_name(struct task_files *files, int tid, char name[16])
{
	if (!read_once(files, tid, "comm"))
		return false;
	size_t length = strlen(files->text) - 1;
	memset(name, 0, 16);
	memcpy(name, files->text, MIN(length, 15));
	return true;
}

static void read_status_line(const char *line, const char *end, struct task_status *status)
{
	static const char *const rights[] = {
		"Uid:", "Gid:", "Groups:", "Cap", "NoNewPrivs:", "Seccomp"};
	const char *value;
	if ((value = text_after(line, "Threads:\t")))
		status->thread_count = text_number(&value, 10);
	if ((value = text_after(line, "FDSize:\t")))
		status->descriptor_room = text_number(&value, 10);
	status->has_ended |= text_after(line, "State:\tZ") != NULL;
	for (size_t i = 0; i < COUNT_OF(rights); i++)
		for (value = text_after(line, rights[i]); value && value < end; value++)
			status->rights = hash_mix(status->rights, *value);
}

bool task_files_status(struct task_files *files, int tid, struct task_status *status)
{
	*status = (struct task_status){0};
	if (!read_once(files, tid, "status"))
		return false;
	for (const char *line = files->text, *end = files->text; *end; end++)
		if (*end == '\n') {
			read_status_line(line, end, status);
			line = end + 1;
		}
	return true;
}

int task_files_exit_code(struct task_files *files, int tid)
{
	const char *at = files->text + (read_once(files, tid, "stat") ? strlen(files->text) : 0);
	while (at > files->text && *at != ')')
		at--;
	for (int field = 2; *at && field < EXIT_CODE_FIELD; at++)
		field += *at == ' ';
	return text_number(&at, 10) >> 8 & 0xff;
}

static const uint8_t *page_at(struct task_files *files, uint64_t page)
{
	size_t slot = page / CACHED_PAGE_BYTES % CACHED_PAGES;
	if (page && files->page_addrs[slot] == page)
		return files->pages[slot];
	long fd = open_file(files, &files->memory, files->memory_tid, "mem");
	files->page_addrs[slot] =
		fd >= 0 && read_exactly(fd, files->pages[slot], CACHED_PAGE_BYTES, page) ? page : 0;
	return files->page_addrs[slot] ? files->pages[slot] : NULL;
}

bool task_files_memory(void *files, uint64_t address, void *buffer, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		uint64_t offset = (address + done) % CACHED_PAGE_BYTES;
		const uint8_t *page = page_at(files, address + done - offset);
		if (!page)
			return false;
		part = MIN(size - done, CACHED_PAGE_BYTES - offset);
		memcpy((char *)buffer + done, page + offset, part);
	}
	return true;
}

void task_files_forget(struct task_files *files)
{
	memset(files->page_addrs, 0, sizeof files->page_addrs);
}
