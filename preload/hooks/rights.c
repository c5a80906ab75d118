#include "hooks/rights.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "engine/control.h"
#include "engine/engine.h"
#include "engine/host/confinement.h"
#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "engine/wall/watcher.h"
#include "hooks/hook.h"
#include "self/process.h"

enum { LANDLOCK_RESTRICT_SELF = 446, NEW_TIME_NAMESPACE = 0x80, FEW_DESCRIPTORS = 8 };

static struct rights_change confine(uid_t user, bool for_good)
{
	confinement_prepare(user, for_good);
	return (struct rights_change){.settles = for_good};
}

static struct rights_change change_user(uid_t real, uid_t effective)
{
	if (effective == SAME_USER || !effective ||
	    (effective == sys(SYS_geteuid) && (real == SAME_USER || real == sys(SYS_getuid))))
		return (struct rights_change){0};
	return confine(effective, real == effective);
}

static struct rights_change change_limit(int pid, int resource, const struct rlimit *limit)
{
	if (resource == RLIMIT_SIGPENDING && limit)
		return (struct rights_change){.limits_signals = true};
	bool matters = (resource == RLIMIT_FSIZE || resource == RLIMIT_NOFILE ||
			resource == RLIMIT_NPROC) &&
		       (!pid || pid == process.pid) && range_is_readable(limit, sizeof *limit) &&
		       limit->rlim_cur < (resource == RLIMIT_FSIZE ? process.settings.max_size
								   : FEW_DESCRIPTORS);
	return matters ? confine(SAME_USER, false) : (struct rights_change){0};
}

/* Libraries test for seccomp by passing what the kernel must refuse. */
static struct rights_change add_filter(bool is_strict, bool is_filter, const void *program)
{
	if (!is_strict && !(is_filter && program))
		return (struct rights_change){0};
	return (struct rights_change){.has_filter = true,
				      .filter = confinement_add_filter(is_strict ? NULL : program)};
}

/* With a type of 0, the namespace may be of any kind. */
static struct rights_change enter_namespace(int type)
{
	struct rights_change change = confine(SAME_USER, false);
	change.may_shift_clock = (!type || type & NEW_TIME_NAMESPACE) && process_is_ours() &&
				 mask_block_all(&change.mask);
	if (change.may_shift_clock)
		change.clocks = time_namespace_before_setns();
	return change;
}

static struct rights_change prepare(long number, const long arguments[4])
{
	int first = arguments[0], second = arguments[1];
	switch (recorder_is_on ? number : -1) {
	case SYS_setuid:
		return change_user(first, first);
	case SYS_setreuid:
	case SYS_setresuid:
		return change_user(first, second);
	case SYS_setfsuid:
		return change_user(SAME_USER, first);
	case SYS_setrlimit:
		return change_limit(0, first, (void *)arguments[1]);
	case SYS_prlimit64:
		return change_limit(first, second, (void *)arguments[2]);
	case SYS_unshare:
		if (first & NEW_TIME_NAMESPACE)
			time_namespace_note_unshare();
		return first & (CLONE_NEWNS | CLONE_NEWPID) ? confine(SAME_USER, false)
							    : (struct rights_change){0};
	case SYS_setns:
		return enter_namespace(second);
	case SYS_chroot:
	case SYS_pivot_root:
	case SYS_capset:
	case LANDLOCK_RESTRICT_SELF:
		return confine(SAME_USER, false);
	case SYS_prctl:
		return add_filter(first == PR_SET_SECCOMP && second == SECCOMP_MODE_STRICT,
				  first == PR_SET_SECCOMP && second == SECCOMP_MODE_FILTER,
				  (void *)arguments[2]);
	case SYS_seccomp:
		return add_filter(first == SECCOMP_SET_MODE_STRICT && !second && !arguments[2],
				  first == SECCOMP_SET_MODE_FILTER, (void *)arguments[2]);
	default:
		return (struct rights_change){0};
	}
}

/* It must not keep what the host gives up, nor be the thread that makes a call fail. */
static bool concerns_watcher(long number, const long arguments[4])
{
	int option = arguments[0];
	switch (number) {
	case SYS_setuid:
	case SYS_setreuid:
	case SYS_setresuid:
	case SYS_setgid:
	case SYS_setregid:
	case SYS_setresgid:
	case SYS_setgroups:
	case SYS_capset:
	case SYS_unshare:
	case SYS_setns:
	case SYS_chroot:
	case SYS_pivot_root:
	case SYS_seccomp:
	case LANDLOCK_RESTRICT_SELF:
		return true;
	case SYS_prctl:
		return option == PR_SET_SECCOMP || option == PR_SET_NO_NEW_PRIVS ||
		       option == PR_CAPBSET_DROP || option == PR_SET_SECUREBITS ||
		       option == PR_SET_KEEPCAPS || option == PR_CAP_AMBIENT;
	default:
		return false;
	}
}

struct rights_change rights_before(long number, const long arguments[4])
{
	bool pauses_watcher = concerns_watcher(number, arguments) && watcher_pause();
	struct rights_change change = prepare(number, arguments);
	change.pauses_watcher = pauses_watcher;
	return change;
}

long rights_after(struct rights_change change, long result)
{
	if (change.may_shift_clock) {
		time_namespace_after_setns(change.clocks);
		mask_restore(change.mask);
	}
	if (change.has_filter)
		confinement_filter_done(change.filter, result >= 0);
	if (change.settles)
		confinement_settle();
	if (change.limits_signals)
		confinement_apply_signal_limit();
	if (change.pauses_watcher)
		watcher_resume();
	return result;
}

#define RIGHTS_HOOK(name, parameters, arguments, number, ...)                                      \
	HOOK int name parameters;                                                                  \
	HOOK int name parameters                                                                   \
	{                                                                                          \
		struct rights_change change = rights_before(number, (long[4]){__VA_ARGS__});       \
		return rights_after(change, NEXT(name) arguments);                                 \
	}

/* clang-format off */
/* NOLINTBEGIN(readability-redundant-declaration): libc declares only some of these */
RIGHTS_HOOK(setuid, (uid_t user), (user), SYS_setuid, user)
RIGHTS_HOOK(seteuid, (uid_t user), (user), SYS_setreuid, -1, user)
RIGHTS_HOOK(setfsuid, (uid_t user), (user), SYS_setfsuid, user)
RIGHTS_HOOK(setreuid, (uid_t real, uid_t user), (real, user), SYS_setreuid, real, user)
RIGHTS_HOOK(setresuid, (uid_t real, uid_t user, uid_t saved), (real, user, saved),
	    SYS_setresuid, real, user)
RIGHTS_HOOK(capset, (void *header, const void *data), (header, data), SYS_capset, 0)
RIGHTS_HOOK(chroot, (const char *path), (path), SYS_chroot, 0)
RIGHTS_HOOK(pivot_root, (const char *root, const char *old), (root, old), SYS_pivot_root, 0)
RIGHTS_HOOK(unshare, (int flags), (flags), SYS_unshare, flags)
RIGHTS_HOOK(setns, (int fd, int type), (fd, type), SYS_setns, fd, type)
RIGHTS_HOOK(setrlimit, (__rlimit_resource_t which, const struct rlimit *limit), (which, limit),
	    SYS_setrlimit, which, (long)limit)
RIGHTS_HOOK(setrlimit64, (__rlimit_resource_t which, const struct rlimit64 *limit), (which, limit),
	    SYS_setrlimit, which, (long)limit)
RIGHTS_HOOK(prlimit, (pid_t pid, __rlimit_resource_t which, const struct rlimit *limit,
		      struct rlimit *old), (pid, which, limit, old),
	    SYS_prlimit64, pid, which, (long)limit)
RIGHTS_HOOK(prlimit64, (pid_t pid, __rlimit_resource_t which, const struct rlimit64 *limit,
			struct rlimit64 *old), (pid, which, limit, old),
	    SYS_prlimit64, pid, which, (long)limit)
/* NOLINTEND(readability-redundant-declaration) */
/* clang-format on */

HOOK int prctl(int option, ...)
{
	long arguments[5] = {option};
	va_list rest;
	va_start(rest, option);
	for (int i = 1; i < 5; i++)
		arguments[i] = va_arg(rest, long);
	va_end(rest);
	struct rights_change change = rights_before(SYS_prctl, arguments);
	if (option == PR_SET_NAME)
		control_before_renaming();
	/* The vDSO would fault on reading the time-stamp counter. */
	if (option == PR_SET_TSC)
		process_avoid_vdso_clock();
	int result = NEXT(prctl)(option, arguments[1], arguments[2], arguments[3], arguments[4]);
	if (option == PR_SET_NAME)
		note_renaming();
	return rights_after(change, result);
}
