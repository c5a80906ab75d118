/* The host locks all of its memory. */
#include <sys/mman.h>

#include "engine/host/locked_memory.h"
#include "hooks/hook.h"

HOOK int mlockall(int flags)
{
	int saved_errno = errno;
	long result = NEXT(mlockall)(flags) ? -errno : 0;
	errno = saved_errno;
	return (int)as_libc_result(locked_memory_after_mlockall(flags, result));
}
