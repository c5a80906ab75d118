#include "engine/probes/ask_psym.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/arch.h"
#include "base/sandbox.h"
#include "base/sys.h"
#include "base/text.h"
#include "self/objects.h"
#include "self/own_target.h"
#include "self/process.h"

enum { STACK_BYTES = 8 << 10, PATIENCE_S = 30, MOST_FDS = 1 << 20 };

struct question {
	const char *arguments[7];
	struct probe_answer answer;
	size_t received;
};

/* Nobody else may have put it there, as anyone could beside a library in /tmp. */
static bool is_trusted(const char *path, uid_t library_owner)
{
	struct stat status;
	if (stat_at(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	bool is_open =
		status.st_mode & S_IWOTH && !(status.st_mode & S_ISVTX) && !S_ISLNK(status.st_mode);
	return !is_open && (!status.st_uid || status.st_uid == library_owner ||
			    status.st_uid == sys(SYS_geteuid));
}

static const char *find_psym(void)
{
	static const char *const places[] = {".", "../bin", "../../bin"};
	LARGE static char folder[MAX_MODULE_PATH + 16], path[sizeof folder + 8];
	struct stat library;
	const struct module *own = own_module_at((uint64_t)_DYNAMIC, true);
	if (!own || stat_at(AT_FDCWD, own->path, &library, 0) < 0)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		FORMAT(folder, "%.*s%s", (int)(path_base(own->path) - own->path), own->path,
		       places[i]);
		FORMAT(path, "%s/psym", folder);
		if (is_trusted(folder, library.st_uid) && is_trusted(path, library.st_uid))
			return path;
	}
	return NULL;
}

static long start_process(unsigned long flags, void *stack_top, void (*function)(void *),
			  void *argument)
{
	if (sandbox_is_active && sandbox_refusal(SYS_clone, (long[6]){flags}))
		return -EPERM;
	return arch_clone(flags, stack_top, NULL, function, argument);
}

static void execute(void *argument)
{
	const struct question *question = argument;
	sys(SYS_execve, question->arguments[0], question->arguments, (char *[]){NULL});
}

static void close_all(void)
{
	struct rlimit limit = {0};
	if (sys(SYS_close_range, 0, ~0u, 0) == 0)
		return;
	sys(SYS_prlimit64, 0, RLIMIT_NOFILE, 0, &limit);
	for (uint64_t fd = 0; fd < MIN(limit.rlim_cur, MOST_FDS); fd++)
		sys(SYS_close, fd);
}

/* Returns false if psym takes too long. */
static bool receive(int fd, struct question *question)
{
	struct timespec left = {PATIENCE_S, 0};
	for (long size = 1; size > 0; question->received += MAX(size, 0)) {
		if (sys(SYS_ppoll, (&(struct pollfd){fd, POLLIN, 0}), 1, &left) <= 0)
			return false;
		size = sys(SYS_read, fd, (char *)&question->answer + question->received,
			   sizeof question->answer - question->received);
	}
	return true;
}

/*
 * exec would make psym an ordinary child, with a SIGCHLD for the host. So this process stands
 * between, and by ignoring that signal also keeps psym's time out of the host's getrusage.
 */
static void go_between(void *argument)
{
	_Alignas(16) char stack[STACK_BYTES];
	uint64_t ignore[4] = {(uint64_t)SIG_IGN};
	int ends[2];
	close_all();
	sys(SYS_rt_sigaction, SIGCHLD, ignore, NULL, sizeof(uint64_t));
	/* In an empty table the pipe becomes standard input and output. */
	if (sys(SYS_pipe2, ends, 0) < 0)
		return;
	long psym = start_process(CLONE_VM | CLONE_VFORK | SIGCHLD, stack + sizeof stack, execute,
				  argument);
	if (psym < 0)
		return;
	sys(SYS_close, ends[1]);
	if (!receive(ends[0], argument))
		sys(SYS_kill, psym, SIGKILL);
	sys(SYS_wait4, psym, NULL, 0);
}

const char *probe_ask_psym(const char *path, const struct probe_spec *spec,
			   struct probe_answer *answer)
{
	_Alignas(16) char stack[2 * STACK_BYTES];
	struct question question = {
		.arguments = {find_psym(), "probe", "--for-recorder", spec->text, "--", path}};
	if (!question.arguments[0])
		return "no psym is beside libpsamp.so or in ../bin from there, safe from other users";
	long child =
		start_process(CLONE_VM | CLONE_VFORK, stack + sizeof stack, go_between, &question);
	if (child > 0)
		sys(SYS_wait4, child, NULL, __WALL);
	if (question.received != sizeof *answer || question.answer.magic != PROBE_ANSWER_MAGIC ||
	    question.answer.site_count > COUNT_OF(answer->sites))
		return "psym could not be run from the program, or gave no answer";
	*answer = question.answer;
	answer->note[sizeof answer->note - 1] = 0;
	return NULL;
}
