#include "self/frozen_disk.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/statfs.h>

#include "base/sys.h"
#include "self/process.h"

/* A freeze stops system calls first, and page faults only after a grace period of the kernel's. */
enum { CHECK_LASTS_NS = 250000 };

/* Others cannot be frozen through this path, and some would ask a server at each check. */
static bool can_freeze(void)
{
	enum { EXT4 = 0xef53, XFS = 0x58465342, BTRFS = 0x9123683e, F2FS = 0xf2f52010 };
	struct statfs status = {0};
	sys(SYS_statfs, process.folder, &status);
	uint32_t type = status.f_type;
	return type == EXT4 || type == XFS || type == BTRFS || type == F2FS;
}

/* The kernel waits for write access before it finds the name too long, so nothing is ever made. */
static void ask_for_write_access(void)
{
	static const char name[] = "/psamp-checks-for-a-frozen-file-system";
	char path[PATH_MAX + NAME_MAX + 2];
	size_t length = strlen(process.folder);
	memcpy(path, process.folder, length);
	memset(path + length, '.', NAME_MAX + 2);
	memcpy(path + length, name, sizeof name - 1);
	path[length + NAME_MAX + 2] = 0;
	sys(SYS_mkdirat, AT_FDCWD, path, 0);
}

void frozen_disk_await_thaw(void)
{
	static _Atomic uint64_t next_ns;
	if (!process.threaded || clock_ns(CLOCK_MONOTONIC) < next_ns)
		return;
	if (!next_ns && !can_freeze()) {
		next_ns = UINT64_MAX;
		return;
	}
	ask_for_write_access();
	next_ns = clock_ns(CLOCK_MONOTONIC) + CHECK_LASTS_NS;
}
