#include "psym/launch/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "psym/launch/witness.h"
#include "psym/ui/terminal.h"

struct child {
	pid_t pid;
	const char *command;
	int socket; /* takes the word to start, and gives the errno of a failed exec */
	uint64_t start_ns;
	struct witness witness;
	int stop_signal; /* that psym got since the last SIGCONT, or 0 */
	struct child_end end;
};

static bool is_stop_signal(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* SIGCONT and the stop signals discard each other, the witness's copies included. */
static bool is_superseded(int number)
{
	sigset_t pending;
	sigpending(&pending);
	if (number == SIGCONT)
		return sigismember(&pending, SIGTSTP) || sigismember(&pending, SIGTTIN) ||
		       sigismember(&pending, SIGTTOU);
	return is_stop_signal(number) && sigismember(&pending, SIGCONT);
}

/* Many servers take a second signal to mean "stop at once", so none may arrive twice. */
static void pass_on(const siginfo_t *signal_info, const struct child *child)
{
	int number = signal_info->si_signo;
	bool child_has_it =
		witness_saw(&child->witness, signal_info) && getpgid(child->pid) == getpgrp();
	if (child_has_it || signal_info->si_pid == child->pid || is_superseded(number))
		return;
	if (signal_info->si_code == SI_QUEUE)
		sigqueue(child->pid, number, signal_info->si_value);
	else
		kill(child->pid, number);
}

void take_default_action(int number)
{
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, number);
	signal(number, SIG_DFL);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
}

/* A shell takes the terminal back when psym stops, so the command must have stopped first. */
static void stop_if_child_has(const struct child *child)
{
	siginfo_t state = {0};
	if (!waitid(P_PID, child->pid, &state, WSTOPPED | WNOHANG | WNOWAIT) && state.si_pid &&
	    !is_superseded(child->stop_signal))
		take_default_action(child->stop_signal);
}

static void add_usage(struct rusage *total, const struct rusage *part)
{
	timeradd(&total->ru_utime, &part->ru_utime, &total->ru_utime);
	timeradd(&total->ru_stime, &part->ru_stime, &total->ru_stime);
	total->ru_maxrss = MAX(total->ru_maxrss, part->ru_maxrss);
	total->ru_minflt += part->ru_minflt;
	total->ru_majflt += part->ru_majflt;
	total->ru_nvcsw += part->ru_nvcsw;
	total->ru_nivcsw += part->ru_nivcsw;
}

/* As a container's first process, psym inherits orphans too. Returns whether the child ended. */
static bool reap(struct child *child)
{
	bool has_ended = false;
	struct rusage usage;
	int status;
	pid_t pid;
	while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
		if (pid == child->witness.pid) {
			child->witness.pid = -1;
			continue;
		}
		add_usage(&child->end.usage, &usage);
		if (pid == child->pid) {
			child->end.pid = pid;
			child->end.status = status;
			child->end.elapsed_ns = clock_ns(CLOCK_MONOTONIC) - child->start_ns;
			witness_stop(&child->witness);
			has_ended = true;
		}
	}
	child->end.left_processes = !pid;
	return has_ended;
}

static void await(struct child *child)
{
	sigset_t all;
	sigfillset(&all);
	do {
		siginfo_t signal_info;
		int number = sigwaitinfo(&all, &signal_info);
		if (number > 0 && number != SIGCHLD)
			pass_on(&signal_info, child);
		if (number == SIGCONT || is_stop_signal(number))
			child->stop_signal = number == SIGCONT ? 0 : number;
		if (child->stop_signal)
			stop_if_child_has(child);
	} while (!reap(child));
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

struct child *child_fork(char *const *argv)
{
	sigset_t all, inherited_mask;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &inherited_mask);
	/* With SIGCHLD ignored, the kernel would discard the exit status. */
	sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL);

	int ends[2];
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();
	if (pid < 0)
		fail_with(EXIT_CANNOT_START, error_from_errno(NULL, "cannot start %s", argv[0]));
	close(ends[!!pid]);
	if (!pid) {
		if (recv(ends[1], &(char){0}, 1, 0) != 1)
			_exit(EXIT_CANNOT_START);
		signal(SIGCHLD, inherited_action);
		sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
		execvp(argv[0], argv);
		send(ends[1], &(int){errno}, sizeof(int), MSG_NOSIGNAL);
		_exit(EXIT_CANNOT_EXECUTE);
	}
	struct child *child = xmalloc(sizeof *child);
	*child = (struct child){pid, argv[0], ends[0], .witness = witness_start()};
	return child;
}

pid_t child_pid(const struct child *child)
{
	return child->pid;
}

struct child_end child_run(struct child *child)
{
	child->start_ns = clock_ns(CLOCK_MONOTONIC);
	send(child->socket, "", 1, MSG_NOSIGNAL);
	await(child);
	int cause;
	if (read(child->socket, &cause, sizeof cause) == sizeof cause)
		fail_to_execute(child->command, cause);
	close(child->socket);
	struct child_end end = child->end;
	free(child);
	return end;
}

void child_imitate(const struct child_end *end)
{
	fflush(NULL);
	if (!WIFSIGNALED(end->status))
		exit(WEXITSTATUS(end->status));

	int number = WTERMSIG(end->status);
	/* A core of psym could replace the program's. */
	prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
	take_default_action(number);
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
