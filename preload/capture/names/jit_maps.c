#include "capture/names/jit_maps.h"

#include <fcntl.h>

#include "abi/map_times.h"
#include "abi/saved_names.h"
#include "base/lock.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/modules/remapped_code.h"
#include "capture/writer/folder.h"
#include "capture/writer/log_file.h"
#include "self/private_fds.h"
#include "self/process.h"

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
LARGE static char path[PATH_MAX];
static struct copy map = {.suffix = SAVED_MAP_SUFFIX}, jitdump = {.suffix = SAVED_JITDUMP_SUFFIX};

static struct copy map_times = {.suffix = SAVED_MAP_TIMES_SUFFIX};
static uint64_t map_whole_ns; /* when the copy last had all of the map */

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

static void note_map_time(bool is_first)
{
	struct saved_map_time time = {is_first ? 0 : map_whole_ns, clock_ns(CLOCK_MONOTONIC),
				      map.size};
	if (is_first)
		map_times.size = 0;
	int to = map_times.size + sizeof time <= file_size_limit() ? open_copy(&map_times) : -1;
	if (to < 0)
		return;
	if (sys(SYS_pwrite64, to, &time, sizeof time, map_times.size) == sizeof time)
		map_times.size += sizeof time;
	sys(SYS_close, to);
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
		if (to >= 0 && copy_range(to, copy->size, from, copy->size, end - copy->size)) {
			bool is_first = !copy->size;
			copy->size = end;
			if (copy == &map)
				note_map_time(is_first);
		}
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
	uint64_t before_ns = clock_ns(CLOCK_MONOTONIC);
	follow(&map, &worked);
	map_whole_ns = before_ns;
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
	bool worked = remapped_code_poll(now_ns);
	return follow_all() || worked;
}

void jit_maps_flush(void)
{
	if (wanted && log_file.bytes && lock_wait(&lock))
		follow_all();
}

void jit_maps_after_fork(void)
{
	lock_reset(&lock);
	map.size = jitdump.size = next_poll_ns = 0;
}
