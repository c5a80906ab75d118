#include "capture/names/jit_maps.h"

#include <fcntl.h>
#include <limits.h>

#include "abi/map_times.h"
#include "abi/saved_names.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/cap/cap.h"
#include "capture/modules/remapped_code.h"
#include "capture/writer/folder.h"

#define MAP_PATH "%s/tmp/perf-%d.map"

/* File times come from a coarser clock than the process's start. */
enum { POLL_NS = 100 * NS_PER_MS, CLOCK_SLACK_NS = 20 * NS_PER_MS, MOST_BYTES = 256 << 20 };

/* One file to follow. */
struct original {
	struct log_writer *writer;
	struct jit_copy *copy;
	const char *suffix; /* of the copy */
	char path[PATH_MAX];
};

/* In /tmp, the file may be another user's, or left by an earlier process with this id. */
static bool belongs_to(const struct target *target, const struct stat *status)
{
	return S_ISREG(status->st_mode) &&
	       (!status->st_uid ||
		status->st_uid == (target->is_own ? sys(SYS_geteuid) : target->identity.uid)) &&
	       timespec_ns(status->st_mtim) + CLOCK_SLACK_NS >= target->identity.born_realtime_ns;
}

static int open_copy(struct log_writer *writer, const struct jit_copy *copy, const char *suffix)
{
	char name[sizeof writer->file.name + 16];
	int folder = folder_open_symbols(writer);
	if (folder < 0)
		return folder;
	FORMAT(name, "%s%s", writer->file.name, suffix);
	if (!copy->size)
		sys(SYS_unlinkat, folder, name, 0);
	int fd = copy->size ? sys(SYS_openat, folder, name,
				  O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
			    : folder_create_file(folder, name);
	sys(SYS_close, folder);
	return fd;
}

static void note_map_time(struct log_writer *writer, bool is_first)
{
	struct jit_copy *times = &writer->jit.map_times;
	struct saved_map_time time = {is_first ? 0 : writer->jit.map_whole_ns,
				      clock_ns(CLOCK_MONOTONIC), writer->jit.map.size};
	if (is_first)
		times->size = 0;
	if (times->size + sizeof time > file_size_limit() ||
	    !cap_claim_file(writer, times->size, times->size + sizeof time))
		return;
	int to = open_copy(writer, times, SAVED_MAP_TIMES_SUFFIX);
	if (to < 0)
		return;
	if (sys(SYS_pwrite64, to, &time, sizeof time, times->size) == sizeof time)
		times->size += sizeof time;
	sys(SYS_close, to);
}

/* Of both ends of the first size bytes: enough to tell that the file has been written anew. */
static uint64_t hash_ends(int fd, uint64_t size)
{
	uint8_t bytes[1024];
	uint64_t hash = 1, count = MIN(size, sizeof bytes);
	for (int end = 0; end < 2; end++) {
		if (!read_exactly(fd, bytes, count, end * (size - count)))
			return 0;
		for (size_t i = 0; i < count; i++)
			hash = hash_mix(hash, bytes[i]);
	}
	return hash;
}

static int open_original(const char *path)
{
	return sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

/* Returns whether the copy must start over, because the original has been replaced or emptied. */
static bool is_outdated(const struct jit_copy *copy, int from, const struct stat *status)
{
	return status->st_ino != copy->inode ||
	       (uint64_t)status->st_size < copy->stale_size + copy->size ||
	       (copy->stale_size && hash_ends(from, copy->stale_size) != copy->stale_hash);
}

static long copy_tail(void *argument)
{
	const struct original *original = argument;
	struct log_writer *writer = original->writer;
	struct jit_copy *copy = original->copy;
	struct stat status;
	int from = open_original(original->path);
	if (from < 0)
		return from;
	if (sys(SYS_fstat, from, &status) == 0 && belongs_to(writer->target, &status)) {
		if (is_outdated(copy, from, &status))
			*copy = (struct jit_copy){.inode = status.st_ino};
		uint64_t limit = MIN(file_size_limit(), MOST_BYTES),
			 end = MIN(status.st_size - copy->stale_size, limit);
		bool grows = end > copy->size && cap_claim_file(writer, copy->size, end);
		int to = grows ? open_copy(writer, copy, original->suffix) : -1;
		if (to >= 0 && copy_range(to, copy->size, from, copy->stale_size + copy->size,
					  end - copy->size)) {
			bool is_first = !copy->size;
			copy->size = end;
			if (copy == &writer->jit.map)
				note_map_time(writer, is_first);
		}
		if (to >= 0)
			sys(SYS_close, to);
	}
	return sys(SYS_close, from);
}

/* Returns whether the file at its path is the target's. */
static bool follow(struct original *original, bool *worked)
{
	const struct target *target = original->writer->target;
	struct stat status;
	if (stat_at(AT_FDCWD, original->path, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !belongs_to(target, &status))
		return false;
	if ((uint64_t)status.st_size != original->copy->stale_size + original->copy->size &&
	    original->copy->size < MOST_BYTES) {
		target->ops->with_fds(copy_tail, original);
		*worked = true;
	}
	return true;
}

static bool follow_all(struct log_writer *writer)
{
	const struct target *target = writer->target;
	const char *folders[][2] = {
		{target->identity.cwd, ""},
		{target->is_own ? "." : target->proc, target->is_own ? "" : "/cwd"},
		{target->root, "/tmp"}};
	struct original original = {writer, &writer->jit.map, SAVED_MAP_SUFFIX, ""};
	int pid = target->identity.pid;
	bool worked = false;
	FORMAT(original.path, MAP_PATH, target->root, pid);
	uint64_t before_ns = clock_ns(CLOCK_MONOTONIC);
	follow(&original, &worked);
	writer->jit.map_whole_ns = before_ns;
	original.copy = &writer->jit.jitdump;
	original.suffix = SAVED_JITDUMP_SUFFIX;
	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (FORMAT(original.path, "%s%s/jit-%d.dump", folders[i][0], folders[i][1], pid) &&
		    follow(&original, &worked))
			break;
	lock_release(&writer->jit.lock);
	return worked;
}

struct stale_map {
	struct jit_copy *copy;
	char path[96];
};

static long hash_stale_map(void *argument)
{
	const struct stale_map *stale = argument;
	int fd = open_original(stale->path);
	if (fd < 0)
		return fd;
	stale->copy->stale_hash = hash_ends(fd, stale->copy->stale_size);
	return sys(SYS_close, fd);
}

void jit_maps_start(struct log_writer *writer)
{
	const struct target *target = writer->target;
	struct stale_map stale = {&writer->jit.map, ""};
	struct stat status;
	FORMAT(stale.path, MAP_PATH, target->root, target->identity.pid);
	/* Our own program has not run yet, so all that is there is older. */
	if (stat_at(AT_FDCWD, stale.path, &status, AT_SYMLINK_NOFOLLOW) < 0 || !status.st_size ||
	    !S_ISREG(status.st_mode) || (!target->is_own && belongs_to(target, &status)))
		return;
	*stale.copy = (struct jit_copy){.inode = status.st_ino, .stale_size = status.st_size};
	target->ops->with_fds(hash_stale_map, &stale);
	writer->header.flags |= LOG_FLAG_STALE_MAP;
}

bool jit_maps_poll(struct log_writer *writer, uint64_t now_ns)
{
	struct jit_copies *jit = &writer->jit;
	if (!jit->is_wanted || now_ns < jit->next_poll_ns || !writer->file.bytes ||
	    !lock_try(&jit->lock))
		return false;
	jit->next_poll_ns = now_ns + POLL_NS;
	bool worked = remapped_code_poll(writer->target, now_ns);
	return follow_all(writer) || worked;
}

void jit_maps_flush(struct log_writer *writer)
{
	if (writer->jit.is_wanted && writer->file.bytes && lock_wait(&writer->jit.lock))
		follow_all(writer);
}
