#include "hooks/forks.h"

#include <sched.h>
#include <spawn.h>
#include <stdarg.h>
#include <unistd.h>

#include "engine/host/confinement.h"
#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "hooks/hook.h"
#include "hooks/task_limit.h"
#include "self/process.h"

// NOLINTNEXTLINE(readability-redundant-declaration): older versions of glibc lack it
pid_t _Fork(void);

#define CLEAR_HANDLERS (1ull << 32) /* CLONE_CLEAR_SIGHAND */

static void note_clone(uint64_t flags)
{
	if (flags & CLONE_FILES)
		process.threaded = true;
}

void before_clone(uint64_t flags)
{
	/* Browsers have such a child call chroot for them, and it is not ours to prepare. */
	if ((flags & (CLONE_FS | CLONE_THREAD)) == CLONE_FS)
		confinement_prepare(SAME_USER, false);
	note_clone(flags);
}

void after_clone(uint64_t flags)
{
	if (flags & (CLONE_VM | CLONE_SETTLS))
		return;
	if (flags & CLEAR_HANDLERS && recorder_is_on)
		sample_signal_reinstall();
	recorder_after_fork();
	note_clone(flags);
}

#define WITH_ROOM_FOR_CHILD(call) WITH_ROOM_FOR_TASK(call, result < 0 && errno == EAGAIN)

/* The child's recorder starts in a handler, which libc's own forks run too. */
HOOK pid_t fork(void)
{
	return WITH_ROOM_FOR_CHILD(NEXT(fork)());
}

#define SPAWN_HOOK(name)                                                                           \
	HOOK int name(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,   \
		      const posix_spawnattr_t *attributes, char *const argv[], char *const envp[]) \
	{                                                                                          \
		return WITH_ROOM_FOR_TASK(                                                         \
			NEXT(name)(child, path, actions, attributes, argv, envp),                  \
			result == EAGAIN);                                                         \
	}

SPAWN_HOOK(posix_spawn)
SPAWN_HOOK(posix_spawnp)

HOOK pid_t _Fork(void)
{
	pid_t child = WITH_ROOM_FOR_CHILD(NEXT(_Fork)());
	if (!child)
		after_clone(0);
	return child;
}

struct child {
	int (*function)(void *);
	void *argument;
	int flags;
};

static int run_child(void *argument)
{
	const struct child *child = argument;
	after_clone((unsigned)child->flags);
	int status = child->function(child->argument);
	recorder_before_exit(status);
	return status;
}

HOOK int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
	va_list rest;
	va_start(rest, argument);
	void *parent_tid = va_arg(rest, void *), *tls = va_arg(rest, void *),
	     *child_tid = va_arg(rest, void *);
	va_end(rest);
	struct child child = {function, argument, flags};
	before_clone((unsigned)flags);
	if (function && !(flags & (CLONE_VM | CLONE_SETTLS))) {
		function = run_child;
		argument = &child;
	}
	return WITH_ROOM_FOR_CHILD(
		NEXT(clone)(function, stack, flags, argument, parent_tid, tls, child_tid));
}
