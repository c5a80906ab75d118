#include "capture/writer/log_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "base/sys.h"
#include "base/text.h"
#include "capture/writer/folder.h"
#include "self/private_fds.h"
#include "self/process.h"

enum { FIRST_SIZE = SMALL_PAGE, LEAST_GROWTH = 16 << 10, MAPPED_AHEAD = 8 << 20 };

struct log_file log_file;
static dev_t device;
static ino_t inode;
static char subfolder[16];

static void choose_name(const struct log_header *header)
{
	char comm[sizeof header->comm + 1] = {0};
	for (size_t i = 0; i < sizeof header->comm && header->comm[i]; i++) {
		char c = header->comm[i];
		bool plain = (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') ||
			     (i && (c == '.' || c == '-' || c == '+'));
		comm[i] = plain ? c : '_';
	}
	process.random = hash_mix(process.random, 1);
	FORMAT(log_file.name, "%s-%d-%08lx", comm, header->pid, process.random >> 32);
}

static long fill_and_map(int fd, const struct log_header *header)
{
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
	log_file.bytes = (uint8_t *)result;
	log_file.mapped = log_file.size = FIRST_SIZE;
	device = status.st_dev;
	inode = status.st_ino;
	return 0;
}

static long create_in(int folder, const struct log_header *header)
{
	char name[sizeof log_file.name + sizeof LOG_SUFFIX];
	choose_name(header);
	FORMAT(name, "%s" LOG_SUFFIX, log_file.name);
	int fd = folder_create_file(folder, name);
	if (fd < 0)
		return fd;
	long result = fill_and_map(fd, header);
	sys(SYS_close, fd);
	if (result < 0)
		sys(SYS_unlinkat, folder, name, 0);
	return result;
}

static long create(void *header)
{
	int folder = folder_open();
	if (folder < 0)
		return folder;
	subfolder[0] = 0;
	long result = create_in(folder, header);
	int own = result == -EACCES ? folder_open_own(folder) : -1;
	if (own >= 0) {
		FORMAT(subfolder, "uid-%d/", (int)sys(SYS_geteuid));
		result = create_in(own, header);
		sys(SYS_close, own);
	}
	sys(SYS_close, folder);
	return result;
}

long log_file_create(const struct log_header *header)
{
	return file_size_limit() < FIRST_SIZE ? -EFBIG : with_private_fds(create, (void *)header);
}

struct change {
	long call; /* takes the descriptor and value */
	uint64_t value;
};

static long change_file(void *argument)
{
	const struct change *change = argument;
	char path[PATH_MAX];
	struct stat status;
	FORMAT(path, "%s/%s%s" LOG_SUFFIX, process.folder, subfolder, log_file.name);
	long fd = sys(SYS_openat, AT_FDCWD, path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return fd;
	bool same = sys(SYS_fstat, fd, &status) == 0 && status.st_dev == device &&
		    status.st_ino == inode;
	long result = same ? sys(change->call, fd, change->value, -1) : -ESTALE;
	sys(SYS_close, fd);
	return result;
}

static void resize(uint64_t size)
{
	if (with_private_fds(change_file, &(struct change){SYS_ftruncate, size}) == 0)
		log_file.size = size;
}

static void grow(uint64_t size)
{
	uint64_t limit = file_size_limit();
	if (MIN(size, limit) > log_file.size)
		resize(MIN(size, limit));
}

static void map_up_to(uint64_t size)
{
	if (size <= log_file.mapped)
		return;
	long address = sys(SYS_mremap, log_file.bytes, log_file.mapped, size, MREMAP_MAYMOVE);
	if (sys_failed(address))
		return;
	log_file.bytes = (uint8_t *)address;
	log_file.mapped = size;
}

bool log_file_reach(uint64_t end, uint64_t most)
{
	uint64_t ample = MIN(round_up(end + MAX(end / 8, LEAST_GROWTH), SMALL_PAGE), most);
	if (end > log_file.size)
		grow(ample);
	if (end > log_file.mapped)
		map_up_to(MIN(ample, log_file.size));
	return end <= log_file.size && end <= log_file.mapped;
}

void log_file_reserve(uint64_t size)
{
	if (size <= log_file.size)
		return;
	grow(size);
	map_up_to(MIN(log_file.size, log_file.mapped + MAPPED_AHEAD));
}

void log_file_trim(uint64_t size)
{
	if (MAX(size, FIRST_SIZE) < log_file.size)
		resize(MAX(size, FIRST_SIZE));
}

void log_file_give_to(uid_t user)
{
	with_private_fds(change_file, &(struct change){SYS_fchown, user});
}

static bool store_zeros(uint64_t start, uint64_t end)
{
	while (start < end) {
		uint64_t stop = MIN(round_up(start + 1, SMALL_PAGE), end);
		if (!page_is_writable(log_file.bytes + start))
			return false;
		memset(log_file.bytes + start, 0, stop - start);
		start = stop;
	}
	return true;
}

bool log_file_clear(uint64_t start, uint64_t end)
{
	end = MIN(end, MIN(log_file.size, log_file.mapped));
	uint64_t first = round_up(start, process.page_size), last = end & -process.page_size;
	if (first >= last ||
	    sys(SYS_madvise, log_file.bytes + first, last - first, MADV_REMOVE) < 0)
		return store_zeros(start, end);
	return store_zeros(start, first) && store_zeros(last, end);
}

void log_file_release(uint64_t start, uint64_t end)
{
	start = round_up(start, process.page_size);
	end &= -process.page_size;
	if (start < end)
		sys(SYS_madvise, log_file.bytes + start, end - start, MADV_DONTNEED);
}
