/* The ways in which an image ends without its exit handlers. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/host/inherited_filter.h"
#include "engine/recorder.h"
#include "environment.h"
#include "hooks/hook.h"

// NOLINTNEXTLINE(readability-redundant-declaration): older versions of glibc lack it
int execveat(int folder, const char *path, char *const argv[], char *const envp[], int flags);

HOOK void _exit(int status)
{
	recorder_before_exit(status);
	NEXT(_exit)(status);
	__builtin_unreachable();
}

HOOK void _Exit(int status)
{
	_exit(status);
}

/* The parent ends inside libc, unless the fork fails. */
HOOK int daemon(int keeps_folder, int keeps_streams)
{
	long parent = sys(SYS_getpid);
	bool was_prepared = recorder_before_likely_exit();
	int result = NEXT(daemon)(keeps_folder, keeps_streams);
	if (was_prepared && sys(SYS_getpid) == parent)
		recorder_go_on();
	return result;
}

/* Runs call with envp, or with a copy that keeps us from starting where seccomp would kill us. */
#define EXEC(envp, call)                                                                           \
	({                                                                                         \
		bool must_stay_off = inherited_filter_would_kill() && envp;                        \
		char *copy[must_stay_off ? environment_count(envp) + 2 : 1];                       \
		if (must_stay_off)                                                                 \
			envp = environment_switched_off(envp, copy);                               \
		bool was_prepared = recorder_before_exec();                                        \
		int result = call;                                                                 \
		if (was_prepared)                                                                  \
			recorder_go_on();                                                          \
		result;                                                                            \
	})

HOOK int execve(const char *path, char *const argv[], char *const envp[])
{
	return EXEC(envp, NEXT(execve)(path, argv, envp));
}

HOOK int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return EXEC(envp, NEXT(execvpe)(file, argv, envp));
}

HOOK int fexecve(int fd, char *const argv[], char *const envp[])
{
	return EXEC(envp, NEXT(fexecve)(fd, argv, envp));
}

HOOK int execveat(int folder, const char *path, char *const argv[], char *const envp[], int flags)
{
	return EXEC(envp, NEXT(execveat)(folder, path, argv, envp, flags));
}

HOOK int execv(const char *path, char *const argv[])
{
	return execve(path, argv, environ);
}

HOOK int execvp(const char *file, char *const argv[])
{
	return execvpe(file, argv, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
		     bool has_environment)
{
	size_t count = 1;
	va_list counted;
	va_copy(counted, rest);
	for (const char *argument = first; argument; argument = va_arg(counted, const char *))
		count++;
	va_end(counted);
	char *argv[count];
	argv[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		argv[i] = va_arg(rest, char *);
	return exec(path, argv, has_environment ? va_arg(rest, char **) : environ);
}

#define LIST_HOOK(name, exec, has_environment)                                                     \
	HOOK int name(const char *path, const char *first, ...)                                    \
	{                                                                                          \
		va_list rest;                                                                      \
		va_start(rest, first);                                                             \
		int result = exec_list(exec, path, first, rest, has_environment);                  \
		va_end(rest);                                                                      \
		return result;                                                                     \
	}

LIST_HOOK(execl, execve, false)
LIST_HOOK(execle, execve, true)
LIST_HOOK(execlp, execvpe, false)
