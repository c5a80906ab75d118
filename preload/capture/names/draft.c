#include "capture/names/draft.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/sys.h"
#include "base/text.h"
#include "capture/writer/folder.h"

/* Its writer holds a lock on it, and may have renamed it since we opened it. */
static bool take_over(const struct draft *draft)
{
	struct stat opened, named;
	return !sys(SYS_flock, draft->fd, LOCK_EX | LOCK_NB) &&
	       !sys(SYS_fstat, draft->fd, &opened) &&
	       !stat_at(draft->folder, draft->name, &named, AT_SYMLINK_NOFOLLOW) &&
	       opened.st_ino == named.st_ino && opened.st_nlink == 1 &&
	       opened.st_uid == sys(SYS_geteuid) && !sys(SYS_ftruncate, draft->fd, 0);
}

/* For file systems without nameless files. The next process reuses what a killed one has left. */
static bool start_named(struct draft *draft)
{
	FORMAT(draft->name, "%s.0.tmp", draft->final_name);
	draft->fd = sys(SYS_openat, draft->folder, draft->name,
			O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	if (draft->fd >= 0 && take_over(draft))
		return true;
	if (draft->fd >= 0)
		sys(SYS_close, draft->fd);
	FORMAT(draft->name, "%s.%lx.tmp", draft->final_name, draft->random);
	return (draft->fd = folder_create_file(draft->folder, draft->name)) >= 0;
}

static void end_named(const struct draft *draft, bool is_whole)
{
	if (!is_whole ||
	    sys(SYS_renameat, draft->folder, draft->name, draft->folder, draft->final_name) < 0)
		sys(SYS_unlinkat, draft->folder, draft->name, 0);
	sys(SYS_close, draft->fd);
}

bool draft_start(struct draft *draft, int folder, const char *final_name, uint64_t random)
{
	int fd = sys(SYS_openat, folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	*draft = (struct draft){folder, fd, final_name, random, ""};
	return fd >= 0 || start_named(draft);
}

/* The first way needs a capability before Linux 6.10, and the second needs /proc. */
static bool link_nameless(const struct draft *draft)
{
	char path[48];
	FORMAT(path, "/proc/thread-self/fd/%d", draft->fd);
	long error =
		sys(SYS_linkat, draft->fd, "", draft->folder, draft->final_name, AT_EMPTY_PATH);
	if (error && error != -EEXIST)
		error = sys(SYS_linkat, AT_FDCWD, path, draft->folder, draft->final_name,
			    AT_SYMLINK_FOLLOW);
	return !error || error == -EEXIST;
}

void draft_end(struct draft *draft, bool is_whole)
{
	int fd = draft->fd;
	struct stat status;
	if (draft->name[0]) {
		end_named(draft, is_whole);
		return;
	}
	if (is_whole && !link_nameless(draft) && !sys(SYS_fstat, fd, &status) && start_named(draft))
		end_named(draft, copy_range(draft->fd, 0, fd, 0, status.st_size));
	sys(SYS_close, fd);
}
