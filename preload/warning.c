#include "warning.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/sandbox.h"
#include "base/startup_arena.h"
#include "engine/sample_signal.h"
#include "self/private_fds.h"
#include "self/process.h"

#define ANOTHER_FOLDER "set PSAMP_DIR to a writable folder"

static char *text;

void warning_keep(const char *new_text)
{
	text = text ?: startup_strdup(new_text);
}

bool warning_is_kept(void)
{
	return text;
}

void warning_print(void)
{
	uint64_t mask;
	if (!text || !mask_block_all(&mask))
		return;
	size_t length = strlen(text);
	for (size_t i = 0; i < length; i++)
		if ((uint8_t)text[i] < ' ' || text[i] == 0x7f)
			text[i] = '?';
	text[length] = '\n';
	/* A closed pipe or a file at its size limit raises a signal fatal to the host. */
	long result = sys(SYS_write, STDERR_FILENO, text, length + 1);
	uint64_t raised = result == -EPIPE ? SIGNAL_BIT(SIGPIPE) : SIGNAL_BIT(SIGXFSZ);
	if (result == -EPIPE || result == -EFBIG)
		sys(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
	mask_restore(mask);
}

/* Returns 0 or -errno, and -EEXIST if it was there. An empty file fits on most full disks. */
static long create_marker(void *unused)
{
	(void)unused;
	const char *const folders[] = {process.folder ?: "/tmp", "/tmp"};
	char paths[COUNT_OF(folders)][PATH_MAX];
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		FORMAT(paths[i], "%s/.psamp-warned-%016lx", folders[i], process.run);
		if (stat_at(AT_FDCWD, paths[i], &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0)
			return -EEXIST;
	}
	long fd = -ENOENT;
	for (size_t i = 0; i < COUNT_OF(folders) && fd < 0 && fd != -EEXIST; i++)
		fd = sys(SYS_openat, AT_FDCWD, paths[i], O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			 0600);
	return fd < 0 ? fd : sys(SYS_close, fd);
}

void warning_print_once(bool is_first_process)
{
	uint64_t mask;
	if (!text || !mask_block_all(&mask))
		return;
	long error = with_private_fds(create_marker, NULL);
	mask_restore(mask);
	if (!error || (error != -EEXIST && is_first_process))
		warning_print();
}

static bool mode_allows_writing(void)
{
	struct stat folder;
	if (!process.folder || stat_at(AT_FDCWD, process.folder, &folder, 0) < 0)
		return false;
	mode_t needed = folder.st_uid == sys(SYS_geteuid) ? 0300 : 0033;
	return (folder.st_mode & needed) == needed;
}

static const char *cause_and_remedy(int error)
{
	if ((error == EPERM || error == ENOSYS) && (process.inherited_filter || sandbox_is_active))
		return "(a seccomp filter forbids it); run this program without its sandbox";
	if (error == EACCES && mode_allows_writing())
		return "(a security policy such as AppArmor or Landlock forbids it); set PSAMP_DIR to a folder that it allows";
	switch (error) {
	case EACCES:
	case EPERM:
		return "(permission denied); " ANOTHER_FOLDER;
	case EROFS:
		return "(read-only file system); " ANOTHER_FOLDER;
	case ENOSPC:
	case EDQUOT:
		return "(no space left); free some, or set PSAMP_DIR to a folder on another disk";
	case ENOTDIR:
	case EEXIST:
		return "(not a folder); " ANOTHER_FOLDER;
	case ENOENT:
		return "(it cannot be created); " ANOTHER_FOLDER;
	case ELOOP:
		return "(it is another user's symbolic link); set PSAMP_DIR to where it leads";
	case EFBIG:
		return "(the limit on file size forbids it); raise ulimit -f";
	case EMFILE:
	case ENFILE:
		return "(no descriptor is free); raise ulimit -n";
	case ENOMEM:
	case EAGAIN:
		return "(out of memory); raise ulimit -v or the memory limit";
	case ENAMETOOLONG:
		return "(the name is too long); set PSAMP_DIR to a shorter one";
	case ENODEV:
		return "(its file system cannot map files); set PSAMP_DIR to a folder on a local disk";
	default:
		return NULL;
	}
}

void warn_of_failure(int error)
{
	char other[64];
	FORMAT(other, "(errno %d); run `psym doctor` to see why", error);
	warn("cannot record %.*s in %.*s %s", 64, path_base(process.executable), 700,
	     process.folder ?: process.settings.dir, cause_and_remedy(error) ?: other);
}
