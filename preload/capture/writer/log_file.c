#include "capture/writer/log_file.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "base/sys.h"
#include "base/text.h"
#include "capture/writer/folder.h"

enum { FIRST_SIZE = SMALL_PAGE, LEAST_GROWTH = 16 << 10 };

void log_file_await_disk(const struct log_writer *writer)
{
	if (writer->target->ops->await_disk)
		writer->target->ops->await_disk();
}

bool log_file_touch(const struct log_writer *writer, uint64_t offset)
{
	log_file_await_disk(writer);
	return page_is_writable(writer->file.bytes + offset);
}

static void choose_name(struct log_writer *writer)
{
	const struct log_header *header = &writer->header;
	char comm[sizeof header->comm + 1] = {0};
	for (size_t i = 0; i < sizeof header->comm && header->comm[i]; i++) {
		char c = header->comm[i];
		bool plain = (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') ||
			     (i && (c == '.' || c == '-' || c == '+'));
		comm[i] = plain ? c : '_';
	}
	writer->target->identity.random = hash_mix(writer->target->identity.random, 1);
	FORMAT(writer->file.name, "%s-%d-%08lx", comm, header->pid ?: header->parent_pid,
	       writer->target->identity.random >> 32);
}

static long fill_and_map(int fd, struct log_writer *writer)
{
	const struct log_header *header = &writer->header;
	char page[FIRST_SIZE] = {0};
	struct stat status;
	memcpy(page, header, sizeof *header);
	long result = sys(SYS_write, fd, page, sizeof page);
	if (result != sizeof page)
		return result < 0 ? result : -ENOSPC;
	if ((result = sys(SYS_fstat, fd, &status)) < 0)
		return result;
	result = sys(SYS_mmap, 0, FIRST_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (sys_failed(result))
		return result;
	sys(SYS_madvise, result, FIRST_SIZE, MADV_DONTFORK);
	if (future_memory_is_locked)
		sys(SYS_munlock, result, FIRST_SIZE);
	writer->file.bytes = (uint8_t *)result;
	writer->file.mapped = writer->file.size = FIRST_SIZE;
	writer->file.device = status.st_dev;
	writer->file.inode = status.st_ino;
	return 0;
}

/* An empty file takes no block, so even a full disk can tell the reader what is missing. */
static void set_lost_mark(int folder, struct log_writer *writer, bool is_lost)
{
	char name[48];
	if (writer->file.is_marked_lost == is_lost)
		return;
	FORMAT(name, "%016lx-%d" LOG_LOST_SUFFIX, writer->header.run, writer->header.pid);
	int fd = is_lost ? folder_create_file(folder, name) : -1;
	if (fd >= 0)
		sys(SYS_close, fd);
	if (!is_lost)
		sys(SYS_unlinkat, folder, name, 0);
	writer->file.is_marked_lost = fd >= 0;
}

/* A mapping keeps the lock of a closed descriptor, except on some stacked file systems. */
static bool is_still_locked(int folder, const char *name)
{
	long fd = sys(SYS_openat, folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return false;
	bool is_locked = sys(SYS_flock, fd, LOCK_SH | LOCK_NB) == -EWOULDBLOCK;
	sys(SYS_close, fd);
	return is_locked;
}

static long create_in(int folder, struct log_writer *writer)
{
	char name[sizeof writer->file.name + sizeof LOG_SUFFIX];
	choose_name(writer);
	FORMAT(name, "%s" LOG_SUFFIX, writer->file.name);
	int fd = folder_create_file(folder, name);
	if (fd < 0)
		return fd;
	/* That tells those who make room, in any container, that the log is in use. */
	bool locks =
		settings_max_total(writer->settings) && sys(SYS_flock, fd, LOCK_EX | LOCK_NB) == 0;
	long result = fill_and_map(fd, writer);
	sys(SYS_close, fd);
	if (result == 0 && locks && is_still_locked(folder, name)) {
		writer->header.is_locked = true;
		if (log_file_touch(writer, 0))
			((struct log_header *)writer->file.bytes)->is_locked = true;
	}
	if (result < 0)
		sys(SYS_unlinkat, folder, name, 0);
	set_lost_mark(folder, writer, result == -ENOSPC || result == -EDQUOT);
	return result;
}

static long create(void *argument)
{
	struct log_writer *writer = argument;
	int folder = folder_of_writer(writer);
	if (folder < 0)
		return folder;
	writer->file.subfolder[0] = 0;
	long result = create_in(folder, writer);
	int own = result == -EACCES ? folder_open_own(folder) : -1;
	if (own >= 0) {
		FORMAT(writer->file.subfolder, "uid-%d/", (int)sys(SYS_geteuid));
		result = create_in(own, writer);
		sys(SYS_close, own);
	}
	sys(SYS_close, folder);
	return result;
}

long log_file_create(struct log_writer *writer)
{
	return file_size_limit() < FIRST_SIZE ? -EFBIG
					      : writer->target->ops->with_fds(create, writer);
}

struct change {
	struct log_writer *writer;
	long call; /* takes the descriptor and value */
	uint64_t value;
};

static long change_file(void *argument)
{
	const struct change *change = argument;
	const struct log_writer *writer = change->writer;
	const struct mapped_log *log = &writer->file;
	struct stat status;
	int folder = folder_of_log(writer);
	if (folder < 0)
		return folder;
	long fd = sys(SYS_openat, folder, log_path(log).text,
		      O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	sys(SYS_close, folder);
	if (fd < 0)
		return fd;
	bool same = sys(SYS_fstat, fd, &status) == 0 && status.st_dev == log->device &&
		    status.st_ino == log->inode;
	long result = same ? sys(change->call, fd, change->value, -1) : -ENOENT;
	/* gVisor raises SIGXFSZ even when a file shrinks to a size above the limit. It is blocked.
	 */
	if (result == -EFBIG)
		sys(SYS_rt_sigtimedwait, &(uint64_t){1ull << (SIGXFSZ - 1)}, NULL,
		    &(struct timespec){0}, sizeof(uint64_t));
	sys(SYS_close, fd);
	return result;
}

static long resize(struct log_writer *writer, uint64_t size)
{
	long error = writer->target->ops->with_fds(change_file,
						   &(struct change){writer, SYS_ftruncate, size});
	if (!error)
		writer->file.size = size;
	return error;
}

/* As far as the limit on file size allows. */
static long grow(struct log_writer *writer, uint64_t size)
{
	uint64_t limit = file_size_limit();
	return MIN(size, limit) > writer->file.size ? resize(writer, MIN(size, limit)) : 0;
}

static void map_up_to(struct log_writer *writer, uint64_t size)
{
	if (size <= writer->file.mapped)
		return;
	long address =
		sys(SYS_mremap, writer->file.bytes, writer->file.mapped, size, MREMAP_MAYMOVE);
	if (sys_failed(address))
		return;
	writer->file.bytes = (uint8_t *)address;
	writer->file.mapped = size;
}

long log_file_reach(struct log_writer *writer, uint64_t end, uint64_t most)
{
	uint64_t ample = MIN(round_up(end + MAX(end / 8, LEAST_GROWTH), SMALL_PAGE), most);
	long error = end > writer->file.size ? grow(writer, ample) : 0;
	if (end > writer->file.size)
		return error ?: -EFBIG;
	if (end > writer->file.mapped)
		map_up_to(writer, MIN(ample, writer->file.size));
	return end <= writer->file.mapped ? 0 : -ENOMEM;
}

void log_file_reserve(struct log_writer *writer, uint64_t size)
{
	grow(writer, size);
}

void log_file_map_ahead(struct log_writer *writer)
{
	if (writer->file.bytes)
		map_up_to(writer, MIN(writer->file.size, writer->segment.next + MAPPED_AHEAD));
}

void log_file_trim(struct log_writer *writer, uint64_t size)
{
	if (MAX(size, FIRST_SIZE) < writer->file.size)
		resize(writer, MAX(size, FIRST_SIZE));
}

static long find(void *writer)
{
	int folder = folder_of_log(writer);
	return folder < 0 ? folder : sys(SYS_close, folder);
}

bool log_file_is_in_reach(struct log_writer *writer)
{
	return !writer->target->ops->with_fds(find, writer);
}

static long remove_file(void *argument)
{
	const struct log_writer *writer = argument;
	int folder = folder_of_log(writer);
	if (folder < 0)
		return folder;
	long error = sys(SYS_unlinkat, folder, log_path(&writer->file).text, 0);
	sys(SYS_close, folder);
	return error;
}

bool log_file_remove(struct log_writer *writer)
{
	return !writer->target->ops->with_fds(remove_file, writer);
}

static long move_to_user(void *argument)
{
	const struct change *change = argument;
	struct mapped_log *log = &change->writer->file;
	char name[sizeof log->name + sizeof LOG_SUFFIX];
	int folder = folder_of_log(change->writer);
	if (folder < 0)
		return folder;
	FORMAT(name, "%s" LOG_SUFFIX, log->name);
	int own = folder_open_for(folder, change->value);
	long error = own < 0 ? own : sys(SYS_renameat, folder, name, own, name);
	if (!error)
		FORMAT(log->subfolder, "uid-%d/", (int)change->value);
	if (own >= 0)
		sys(SYS_close, own);
	sys(SYS_close, folder);
	return error;
}

void log_file_give_to(struct log_writer *writer, uid_t user)
{
	struct change change = {writer, SYS_fchown, user};
	bool is_given = writer->target->ops->with_fds(change_file, &change) == 0;
	/* The user may remove files only from a folder of its own. */
	bool may_go = settings_max_total(writer->settings) || writer->header.flags & LOG_FLAG_POOL;
	if (is_given && may_go && !writer->file.subfolder[0])
		writer->target->ops->with_fds(move_to_user, &change);
}

static bool store_zeros(struct log_writer *writer, uint64_t start, uint64_t end)
{
	while (start < end) {
		uint64_t stop = MIN(round_up(start + 1, SMALL_PAGE), end);
		if (!log_file_touch(writer, start))
			return false;
		memset(writer->file.bytes + start, 0, stop - start);
		start = stop;
	}
	return true;
}

bool log_file_clear(struct log_writer *writer, uint64_t start, uint64_t end)
{
	end = MIN(end, MIN(writer->file.size, writer->file.mapped));
	uint64_t first = round_up(start, writer->target->page_size),
		 last = end & -writer->target->page_size;
	if (first >= last ||
	    sys(SYS_madvise, writer->file.bytes + first, last - first, MADV_REMOVE) < 0)
		return store_zeros(writer, start, end);
	return store_zeros(writer, start, first) && store_zeros(writer, last, end);
}

void log_file_release(struct log_writer *writer, uint64_t start, uint64_t end)
{
	start = round_up(start, writer->target->page_size);
	end &= -writer->target->page_size;
	if (start < end)
		sys(SYS_madvise, writer->file.bytes + start, end - start, MADV_DONTNEED);
}

void log_file_unmap(struct log_writer *writer)
{
	unmap_memory(writer->file.bytes, writer->file.mapped);
	writer->file = (struct mapped_log){0};
}
