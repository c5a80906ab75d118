/* What every interposed function needs. */
#pragma once
#include <errno.h>

#include "base/sys.h"
#include "self/objects.h"

#define HOOK __attribute__((visibility("default")))

/* The definition that ours hides. Looking it up is safe in a handler and after vfork. */
#define NEXT(name)                                                                                 \
	({                                                                                         \
		static __typeof__(&name) next_##name;                                              \
		next_##name                                                                        \
			?: (next_##name = objects_next_function(#name) ?: (void *)hook_missing);   \
	})

/* Stands in for a function that this libc lacks. */
static inline long hook_missing(void)
{
	errno = ENOSYS;
	return -1;
}

/* Turns the kernel's answer into libc's. */
static inline long as_libc_result(long result)
{
	if (!sys_failed(result))
		return result;
	errno = -result;
	return -1;
}
