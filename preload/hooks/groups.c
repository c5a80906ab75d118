/* Changes of group, which libc would not pass on to the watcher. */
#include <grp.h>
#include <unistd.h>

#include "hooks/hook.h"
#include "hooks/rights.h"

#define GROUP_HOOK(name, parameters, arguments)                                                    \
	HOOK int name parameters                                                                   \
	{                                                                                          \
		struct rights_change change = rights_before(SYS_setgid, (long[4]){0});             \
		return rights_after(change, NEXT(name) arguments);                                 \
	}

/* clang-format off */
GROUP_HOOK(setgid, (gid_t group), (group))
GROUP_HOOK(setegid, (gid_t group), (group))
GROUP_HOOK(setregid, (gid_t real, gid_t group), (real, group))
GROUP_HOOK(setresgid, (gid_t real, gid_t group, gid_t saved), (real, group, saved))
GROUP_HOOK(setgroups, (size_t count, const gid_t *groups), (count, groups))
GROUP_HOOK(initgroups, (const char *user, gid_t group), (user, group))
/* clang-format on */
