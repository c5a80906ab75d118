#include "capture/blocked/task_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "base/sys.h"
#include "base/text.h"
#include "self/process.h"

enum { KEPT_FILES = 128, KEPT_PAGES = 32, EXIT_CODE_FIELD = 52 };

struct kept_file {
	int tid; /* 0 if it is not open */
	int fd;
};

LARGE static struct kept_file positions[KEPT_FILES], delays[KEPT_FILES], memory;
LARGE static uint64_t page_addrs[KEPT_PAGES];
LARGE static uint8_t pages[KEPT_PAGES][SMALL_PAGE];
LARGE static char text[8 << 10];
static int own_tid;

static void drop(struct kept_file *file)
{
	if (file->tid)
		sys(SYS_close, file->fd);
	file->tid = 0;
}

static long keep(struct kept_file *file, int tid, const char *name)
{
	char path[64];
	if (file->tid == tid)
		return file->fd;
	drop(file);
	FORMAT(path, "/proc/self/task/%d/%s", tid, name);
	long fd = sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	if (fd == -EMFILE) {
		for (size_t i = 0; i < KEPT_FILES; i++) {
			drop(&positions[i]);
			drop(&delays[i]);
		}
		fd = sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	}
	if (fd >= 0)
		*file = (struct kept_file){tid, fd};
	return fd;
}

/* Fills text. Returns its length or -errno. */
static long read_kept(struct kept_file *file, int tid, const char *name)
{
	long result = keep(file, tid, name);
	if (result >= 0 && (result = sys(SYS_pread64, result, text, sizeof text - 1, 0)) < 0)
		drop(file);
	text[MAX(result, 0)] = 0;
	return result;
}

static bool read_once(int tid, const char *name)
{
	struct kept_file file = {0};
	long length = read_kept(&file, tid, name);
	drop(&file);
	return length > 0;
}

bool task_files_start(void)
{
	char expected[48], link[sizeof expected] = {0};
	memset(positions, 0, sizeof positions);
	memset(delays, 0, sizeof delays);
	memory.tid = 0;
	own_tid = sys(SYS_gettid);
	FORMAT(expected, "%d/task/%d", process.pid, own_tid);
	sys(SYS_readlinkat, AT_FDCWD, "/proc/thread-self", link, sizeof link - 1);
	return !memcmp(link, expected, strlen(expected) + 1);
}

void task_visit_all(void (*visit)(int tid))
{
	_Alignas(struct dirent64) char entries[SMALL_PAGE];
	long fd = sys(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC), size;
	if (fd < 0)
		return;
	while ((size = sys(SYS_getdents64, fd, entries, sizeof entries)) > 0)
		for (long at = 0; at < size;) {
			const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
			const char *name = entry->d_name;
			if (*name != '.')
				visit(text_number(&name, 10));
			at += entry->d_reclen;
		}
	sys(SYS_close, fd);
}

enum task_state task_read_position(int tid, struct task_position *position)
{
	long length = read_kept(&positions[tid % KEPT_FILES], tid, "syscall");
	if (length < 0)
		return length == -ESRCH ? TASK_RUNNABLE : TASK_HIDDEN;
	const char *at = text_after(text, "-1") ?: text;
	*position = (struct task_position){.syscall = at == text ? (long)text_number(&at, 10) : -1};
	while ((at = text_after(at, " 0x"))) {
		position->sp = position->pc;
		position->pc = text_number(&at, 16);
	}
	return position->pc ? TASK_BLOCKED : TASK_RUNNABLE;
}

bool task_read_delay(int tid, uint64_t *delay_ns)
{
	const char *at = text;
	if (read_kept(&delays[tid % KEPT_FILES], tid, "schedstat") <= 0)
		return false;
	text_number(&at, 10);
	at += *at == ' ';
	*delay_ns = text_number(&at, 10);
	return true;
}

bool task_read_name(int tid, char name[16])
{
	if (!read_once(tid, "comm"))
		return false;
	size_t length = strlen(text) - 1;
	memset(name, 0, 16);
	memcpy(name, text, MIN(length, 15));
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

bool task_read_status(int tid, struct task_status *status)
{
	*status = (struct task_status){0};
	if (!read_once(tid, "status"))
		return false;
	for (const char *line = text, *end = text; *end; end++)
		if (*end == '\n') {
			read_status_line(line, end, status);
			line = end + 1;
		}
	return true;
}

int task_read_exit_code(int tid)
{
	const char *at = text + (read_once(tid, "stat") ? strlen(text) : 0);
	while (at > text && *at != ')')
		at--;
	for (int field = 2; *at && field < EXIT_CODE_FIELD; at++)
		field += *at == ' ';
	return text_number(&at, 10) >> 8 & 0xff;
}

static const uint8_t *page_at(uint64_t page)
{
	size_t slot = page / SMALL_PAGE % KEPT_PAGES;
	if (page && page_addrs[slot] == page)
		return pages[slot];
	/* Our own entry, because that of a main thread which has ended has no memory. */
	long fd = keep(&memory, own_tid, "mem");
	page_addrs[slot] = fd >= 0 && read_exactly(fd, pages[slot], SMALL_PAGE, page) ? page : 0;
	return page_addrs[slot] ? pages[slot] : NULL;
}

bool task_read_memory(uint64_t address, void *buffer, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		uint64_t offset = (address + done) % SMALL_PAGE;
		const uint8_t *page = page_at(address + done - offset);
		if (!page)
			return false;
		part = MIN(size - done, SMALL_PAGE - offset);
		memcpy((char *)buffer + done, page + offset, part);
	}
	return true;
}

void task_forget_memory(void)
{
	memset(page_addrs, 0, sizeof page_addrs);
}
