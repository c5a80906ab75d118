#include "engine/remote_switch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "abi/switch_file.h"
#include "base/own_memory.h"
#include "base/sys.h"
#include "capture/writer/folder.h"
#include "self/private_fds.h"
#include "self/process.h"

enum { POLL_NS = 10 * NS_PER_MS };

/* A mapping needs no descriptor, and outlasts fork, setuid, chroot and a move of the folder. */
static const struct switch_file *mapped;
static _Atomic uint64_t taken, next_poll_ns;

/* Whoever may write to it decides when we record. */
static bool is_trusted(int fd)
{
	struct stat status;
	return sys(SYS_fstat, fd, &status) == 0 && S_ISREG(status.st_mode) &&
	       (!status.st_uid || status.st_uid == sys(SYS_geteuid));
}

static long map_in(int folder)
{
	int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
	long fd = sys(SYS_openat, folder, SWITCH_FILE_NAME, flags | O_CREAT | O_EXCL, 0644);
	if (fd >= 0) /* for children that run as another user, whatever the umask */
		sys(SYS_fchmod, fd, 0644);
	else if ((fd = sys(SYS_openat, folder, SWITCH_FILE_NAME, flags)) < 0)
		return fd;
	long address = is_trusted(fd) ? sys(SYS_mmap, 0, sizeof *mapped, PROT_READ, MAP_SHARED, fd)
				      : -EACCES;
	if (!sys_failed(address)) {
		sys(SYS_fcntl, fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
		own_memory_add(address, process.page_size);
		mapped = (const struct switch_file *)address;
	}
	sys(SYS_close, fd);
	return mapped ? 0 : address;
}

static long map_file(void *unused)
{
	(void)unused;
	int folder = folder_open(process.folder);
	if (folder < 0)
		return folder;
	long error = map_in(folder);
	int own = error ? folder_open_own(folder) : -1;
	if (own >= 0) {
		error = map_in(own);
		sys(SYS_close, own);
	}
	sys(SYS_close, folder);
	return error;
}

/* 0 if there is none. The page of an empty file cannot be read. */
static uint64_t latest_command(void)
{
	if (!mapped || !page_is_readable((uint64_t)mapped) ||
	    memcmp(mapped->magic, SWITCH_MAGIC, sizeof mapped->magic) != 0)
		return 0;
	return __atomic_load_n(&mapped->command, __ATOMIC_RELAXED);
}

void remote_switch_begin(void)
{
	if (!process.settings.paused)
		return;
	next_poll_ns = 0;
	if (process.forked)
		return;
	with_private_fds(map_file, NULL);
	/* A command holds for the processes that its run starts later, but not for the next run. */
	uint64_t command = latest_command();
	if (command < process.start_realtime_ns - (process.start_ns - process.run_start_ns))
		taken = command;
}

bool remote_switch_has_news(void)
{
	uint64_t command = latest_command();
	return command && command != taken;
}

enum remote_command remote_switch_take(uint64_t now_ns)
{
	if (!mapped || now_ns < next_poll_ns)
		return REMOTE_NONE;
	next_poll_ns = now_ns + POLL_NS;
	uint64_t before = taken, command = latest_command();
	if (!command || command == before ||
	    !atomic_compare_exchange_strong(&taken, &before, command))
		return REMOTE_NONE;
	return command & 1 ? REMOTE_START : REMOTE_STOP;
}
