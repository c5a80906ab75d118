#include "capture/names/jit_maps.h"

#include <fcntl.h>
#include <limits.h>

#include "abi/map_times.h"
#include "abi/saved_names.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/modules/remapped_code.h"
#include "capture/writer/folder.h"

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
	int folder = folder_open_symbols(writer->folder);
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
	if (times->size + sizeof time > file_size_limit())
		return;
	int to = open_copy(writer, times, SAVED_MAP_TIMES_SUFFIX);
	if (to < 0)
		return;
	if (sys(SYS_pwrite64, to, &time, sizeof time, times->size) == sizeof time)
		times->size += sizeof time;
	sys(SYS_close, to);
}

static long copy_tail(void *argument)
{
	const struct original *original = argument;
	struct log_writer *writer = original->writer;
	struct jit_copy *copy = original->copy;
	struct stat status;
	int from = sys(SYS_openat, AT_FDCWD, original->path,
		       O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (from < 0)
		return from;
	if (sys(SYS_fstat, from, &status) == 0 && belongs_to(writer->target, &status)) {
		if (status.st_ino != copy->inode || (uint64_t)status.st_size < copy->size)
			*copy = (struct jit_copy){.inode = status.st_ino};
		uint64_t limit = MIN(file_size_limit(), MOST_BYTES),
			 end = MIN((uint64_t)status.st_size, limit);
		int to = end > copy->size ? open_copy(writer, copy, original->suffix) : -1;
		if (to >= 0 && copy_range(to, copy->size, from, copy->size, end - copy->size)) {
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
	if ((uint64_t)status.st_size != original->copy->size && original->copy->size < MOST_BYTES) {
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
	FORMAT(original.path, "%s/tmp/perf-%d.map", target->root, pid);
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
