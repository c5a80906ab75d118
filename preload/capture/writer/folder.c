#include "capture/writer/folder.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "abi/saved_names.h"
#include "base/sys.h"
#include "base/text.h"

#define AS_FOLDER (O_PATH | O_DIRECTORY | O_CLOEXEC)

static long make_path(const char *folder)
{
	char path[PATH_MAX];
	long result = sys(SYS_mkdirat, AT_FDCWD, folder, 0755);
	if (result != -ENOENT)
		return result;
	for (size_t end = 1; folder[end - 1]; end++) {
		if (folder[end] && folder[end] != '/')
			continue;
		FORMAT(path, "%.*s", (int)end, folder);
		result = sys(SYS_mkdirat, AT_FDCWD, path, 0755);
		if (result < 0 && result != -EEXIST)
			break;
	}
	return result;
}

int folder_open(const char *path)
{
	struct stat link;
	long fd = sys(SYS_openat, AT_FDCWD, path, AS_FOLDER | O_NOFOLLOW);
	if (fd == -ENOENT) {
		long made = make_path(path);
		if (made < 0 && made != -EEXIST)
			return made;
		fd = sys(SYS_openat, AT_FDCWD, path, AS_FOLDER | O_NOFOLLOW);
	}
	if (fd != -ENOTDIR || stat_at(AT_FDCWD, path, &link, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISLNK(link.st_mode))
		return fd;
	if (link.st_uid && link.st_uid != sys(SYS_geteuid))
		return -ELOOP;
	return sys(SYS_openat, AT_FDCWD, path, AS_FOLDER);
}

static int open_if_it_has(const char *path, const struct mapped_log *log, const char *name)
{
	struct stat status;
	long fd = sys(SYS_openat, AT_FDCWD, path, AS_FOLDER);
	if (fd < 0)
		return fd;
	long error = stat_at(fd, name, &status, AT_SYMLINK_NOFOLLOW);
	if (!error && status.st_dev == log->device && status.st_ino == log->inode)
		return fd;
	sys(SYS_close, fd);
	return error ?: -ENOENT;
}

/* The kernel knows the current path of a mapped file. "self" fails once the main thread has ended.
 */
static long read_current_path(const struct log_writer *writer, char path[PATH_MAX])
{
	char link[80], thread[16];
	const char *tasks[] = {"self", thread};
	uint64_t start = (uint64_t)writer->file.bytes;
	uint64_t end = start + round_up(writer->file.mapped, writer->target->page_size);
	long length = -ENOENT;
	FORMAT(thread, "%d", (int)sys(SYS_gettid));
	for (size_t i = 0; i < COUNT_OF(tasks) && length < 0; i++) {
		FORMAT(link, "/proc/%s/map_files/%lx-%lx", tasks[i], start, end);
		length = sys(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX);
	}
	return length;
}

struct log_path log_path(const struct mapped_log *log)
{
	struct log_path path;
	FORMAT(path.text, "%s%s" LOG_SUFFIX, log->subfolder, log->name);
	return path;
}

int folder_of_log(const struct log_writer *writer)
{
	const struct mapped_log *log = &writer->file;
	const struct log_path own = log_path(log);
	const char *name = own.text;
	char path[PATH_MAX];
	if (log->slot)
		return -ENOENT;
	int fd = open_if_it_has(writer->folder, log, name);
	long length = fd < 0 ? read_current_path(writer, path) - (long)strlen(name) : 0;
	if (length <= 0)
		return fd;
	path[length] = 0;
	int moved = open_if_it_has(path, log, name);
	return moved >= 0 ? moved : fd;
}

static bool is_deleted(const struct log_writer *writer)
{
	static const char mark[] = " (deleted)";
	char path[PATH_MAX];
	long start = read_current_path(writer, path) - (long)strlen(mark);
	return start > 0 && !memcmp(path + start, mark, strlen(mark));
}

int folder_of_writer(const struct log_writer *writer)
{
	const struct log_writer *pool = writer->pool.log;
	if (writer->file.bytes)
		return folder_of_log(writer);
	return pool && !is_deleted(pool) ? folder_of_log(pool) : folder_open(writer->folder);
}

/* A folder that this call makes gets exactly this mode and owner. */
static int open_subfolder(int parent, const char *name, mode_t mode, uid_t owner)
{
	bool made = sys(SYS_mkdirat, parent, name, 0700) == 0;
	long fd = sys(SYS_openat, parent, name, (AS_FOLDER | O_NOFOLLOW) & ~(made ? O_PATH : 0));
	struct stat status;
	if (made && fd >= 0 && sys(SYS_fstat, fd, &status) == 0 &&
	    status.st_uid == sys(SYS_geteuid)) {
		sys(SYS_fchmod, fd, mode);
		if (owner != status.st_uid)
			sys(SYS_fchown, fd, owner, -1);
	}
	return fd;
}

int folder_open_for(int parent, uid_t user)
{
	char name[16];
	FORMAT(name, "uid-%d", user);
	return open_subfolder(parent, name, 0700, user);
}

int folder_open_own(int folder)
{
	return folder_open_for(folder, sys(SYS_geteuid));
}

/* Whoever may record in the folder may make a subfolder of their own in this one. */
static int open_symbols_in(int folder)
{
	struct stat status = {.st_mode = 0700};
	sys(SYS_fstat, folder, &status);
	mode_t sticky = status.st_mode & 022 ? S_ISVTX : 0;
	return open_subfolder(folder, SAVED_FOLDER, (status.st_mode & 07777) | sticky,
			      sys(SYS_geteuid));
}

int folder_open_symbols(const struct log_writer *writer)
{
	int folder = folder_of_writer(writer);
	if (folder < 0)
		return folder;
	int symbols = open_symbols_in(folder);
	sys(SYS_close, folder);
	struct stat status;
	if (symbols < 0 || sys(SYS_fstat, symbols, &status) < 0 ||
	    status.st_uid == sys(SYS_geteuid))
		return symbols;
	int own = folder_open_own(symbols);
	sys(SYS_close, symbols);
	return own;
}

long folder_provide_for(const struct log_writer *writer, uid_t user)
{
	int folder = folder_of_writer(writer);
	if (folder < 0)
		return folder;
	int symbols = open_symbols_in(folder);
	int opened[] = {folder_open_for(folder, user),
			symbols < 0 ? -1 : folder_open_for(symbols, user), symbols, folder};
	for (size_t i = 0; i < COUNT_OF(opened); i++)
		if (opened[i] >= 0)
			sys(SYS_close, opened[i]);
	return 0;
}

int folder_create_file(int folder, const char *name)
{
	return sys(SYS_openat, folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}
