#include "psym/launch/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "psym/ui/terminal.h"

/* The signals that stop and continue a job are left out: they reach its whole process group. */
static sigset_t awaited_signals(void)
{
	static const int numbers[] = {SIGCHLD, SIGHUP,	SIGINT,	  SIGQUIT, SIGTERM, SIGUSR1,
				      SIGUSR2, SIGALRM, SIGWINCH, SIGABRT, SIGPWR};
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sigaddset(&set, numbers[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaddset(&set, number);
	return set;
}

/* Many servers take a second signal to mean "stop at once", so none may arrive twice. */
static bool child_lacks(const siginfo_t *signal_info, pid_t child)
{
	if (signal_info->si_code != SI_KERNEL)
		return signal_info->si_pid != child;
	/* A terminal signals its foreground group, but a hang-up goes to the session's leader. */
	if (signal_info->si_signo == SIGHUP && getsid(0) == getpid())
		return true;
	return signal_info->si_signo == SIGALRM || getpgid(child) != getpgrp();
}

static struct child_end await(pid_t child, const sigset_t *awaited)
{
	for (;;) {
		siginfo_t signal_info;
		int number = sigwaitinfo(awaited, &signal_info);
		if (number > 0 && number != SIGCHLD && child_lacks(&signal_info, child))
			kill(child, number);

		/* As a container's first process, psym inherits orphans and must reap them. */
		struct child_end end;
		for (pid_t ended; (ended = wait4(-1, &end.status, WNOHANG, &end.usage)) > 0;)
			if (ended == child)
				return end;
	}
}

_Noreturn static void fail_to_execute(const char *command, int cause)
{
	errno = cause;
	if (cause == ENOENT)
		fail_with(EXIT_NOT_FOUND,
			  error_with_remedy("check its #! line, or install the loader it names",
					    "cannot run %s: its interpreter is missing", command));
	fail_with(
		EXIT_CANNOT_EXECUTE,
		error_from_errno(cause == EACCES ? "it must be a file that you may execute" : NULL,
				 "cannot run %s", command));
}

struct child_end child_run(char *const *argv)
{
	sigset_t awaited = awaited_signals(), inherited_mask;
	sigprocmask(SIG_BLOCK, &awaited, &inherited_mask);
	/* With SIGCHLD ignored, the kernel would discard the exit status. */
	sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL);

	int report[2], cause;
	pid_t child = pipe2(report, O_CLOEXEC) ? -1 : fork();
	if (child < 0)
		fail_with(EXIT_CANNOT_START, error_from_errno(NULL, "cannot start %s", argv[0]));
	if (!child) {
		signal(SIGCHLD, inherited_action);
		sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
		execvp(argv[0], argv);
		cause = errno;
		_exit(write(report[1], &cause, sizeof cause) < 0 ? EXIT_NOT_FOUND
								 : EXIT_CANNOT_EXECUTE);
	}
	signal(SIGPIPE, SIG_IGN);
	close(report[1]);
	if (read(report[0], &cause, sizeof cause) == sizeof cause)
		fail_to_execute(argv[0], cause);
	close(report[0]);
	return await(child, &awaited);
}

void child_imitate(const struct child_end *end)
{
	fflush(NULL);
	if (!WIFSIGNALED(end->status))
		exit(WEXITSTATUS(end->status));

	int number = WTERMSIG(end->status);
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, number);
	/* A core of psym could replace the program's. */
	prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
	signal(number, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	/* The first process of a container survives its own signals. */
	exit(128 + number);
}

bool child_succeeds(char *const *argv, char *assignment)
{
	size_t count = 0;
	while (environ[count])
		count++;
	AUTO_FREE char **variables = xcalloc(count + 2, sizeof *variables);
	variables[0] = assignment;
	memcpy(variables + !!assignment, environ, count * sizeof *environ);

	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);

	sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL);
	pid_t child;
	int status = -1;
	if (!posix_spawnp(&child, argv[0], &actions, NULL, argv, variables))
		waitpid(child, &status, 0);
	signal(SIGCHLD, inherited_action);
	posix_spawn_file_actions_destroy(&actions);
	return status == 0;
}
