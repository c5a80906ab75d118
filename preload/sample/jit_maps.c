#include "sample/jit_maps.h"

#include <fcntl.h>

#include "abi/saved_names.h"
#include "sample/folder.h"
#include "sample/lock.h"
#include "sample/log_file.h"
#include "sample/private_fds.h"
#include "sample/process.h"
#include "sample/sys.h"
#include "sample/text.h"

/* File times come from a coarser clock than the process's start. */
enum { POLL_NS = 100 * NS_PER_MS, CLOCK_SLACK_NS = 20 * NS_PER_MS, MOST_BYTES = 256 << 20 };

struct copy {
	const char *suffix;
	uint64_t size; /* so far */
	ino_t inode;   /* of the original */
};

static struct lock lock;
static bool wanted;
static uint64_t next_poll_ns;
static char path[PATH_MAX];
static struct copy map = {.suffix = SAVED_MAP_SUFFIX}, jitdump = {.suffix = SAVED_JITDUMP_SUFFIX};

/* In /tmp, the file may be another user's, or left by an earlier process with our id. */
static bool is_this_process(const struct stat *status)
{
	return S_ISREG(status->st_mode) &&
	       (!status->st_uid || status->st_uid == sys(SYS_geteuid)) &&
	       timespec_ns(status->st_mtim) + CLOCK_SLACK_NS >= process.start_realtime_ns;
}

static int open_copy(const struct copy *copy)
{
	char name[sizeof log_file.name + 16];
	int folder = folder_open_symbols();
	if (folder < 0)
		return folder;
	FORMAT(name, "%s%s", log_file.name, copy->suffix);
	if (!copy->size)
		sys(SYS_unlinkat, folder, name, 0);
	int fd = copy->size ? sys(SYS_openat, folder, name,
				  O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
			    : folder_create_file(folder, name);
	sys(SYS_close, folder);
	return fd;
}

static long copy_tail(void *argument)
{
	struct copy *copy = argument;
	struct stat status;
	int from = sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (from < 0)
		return from;
	if (sys(SYS_fstat, from, &status) == 0 && is_this_process(&status)) {
		if (status.st_ino != copy->inode || (uint64_t)status.st_size < copy->size)
			*copy = (struct copy){copy->suffix, 0, status.st_ino};
		uint64_t limit = MIN(file_size_limit(), MOST_BYTES),
			 end = MIN((uint64_t)status.st_size, limit);
		int to = end > copy->size ? open_copy(copy) : -1;
		if (to >= 0 && copy_range(to, copy->size, from, copy->size, end - copy->size))
			copy->size = end;
		if (to >= 0)
			sys(SYS_close, to);
	}
	return sys(SYS_close, from);
}

/* Returns whether the file at path is the original. */
static bool follow(struct copy *copy, bool *worked)
{
	struct stat status;
	if (stat_at(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) < 0 || !is_this_process(&status))
		return false;
	if ((uint64_t)status.st_size != copy->size && copy->size < MOST_BYTES) {
		with_private_fds(copy_tail, copy);
		*worked = true;
	}
	return true;
}

static bool follow_all(void)
{
	const char *folders[] = {process.first_cwd, ".", "/tmp"};
	bool worked = false;
	FORMAT(path, "/tmp/perf-%d.map", process.pid);
	follow(&map, &worked);
	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (FORMAT(path, "%s/jit-%d.dump", folders[i], process.pid) &&
		    follow(&jitdump, &worked))
			break;
	lock_release(&lock);
	return worked;
}

void jit_maps_wanted(void)
{
	if (!wanted)
		wanted = true;
}

bool jit_maps_poll(uint64_t now_ns)
{
	if (!wanted || now_ns < next_poll_ns || !log_file.bytes || !lock_try(&lock))
		return false;
	next_poll_ns = now_ns + POLL_NS;
	return follow_all();
}

void jit_maps_flush(void)
{
	if (log_file.bytes && lock_wait(&lock))
		follow_all();
}

void jit_maps_after_fork(void)
{
	lock_reset(&lock);
	map.size = jitdump.size = next_poll_ns = 0;
}
