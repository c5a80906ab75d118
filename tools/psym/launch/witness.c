#include "psym/launch/witness.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* systemd and timeout signal their child first, and the rest of its cgroup or group after it. */
enum { GRACE_NS = 100000000, NO_SENDER = -1 };

struct question {
	int number, wait_ns;
};

/* Takes a pending signal, and returns who sent it. */
static pid_t take_signal(int number, int wait_ns)
{
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, number);
	siginfo_t taken;
	return sigtimedwait(&only, &taken, &(struct timespec){0, wait_ns}) < 0 ? NO_SENDER
									       : taken.si_pid;
}

static void *answer_questions(void *argument)
{
	int socket = (int)(intptr_t)argument;
	for (struct question question; read(socket, &question, sizeof question) > 0;) {
		pid_t sender = take_signal(question.number, question.wait_ns);
		send(socket, &sender, sizeof sender, MSG_NOSIGNAL);
	}
	_exit(0);
}

/*
 * A signal sent by name, as with pkill or pidof, must miss the witness, or it would pass for the
 * group's. Without its first thread, a process shows no command line and no executable.
 */
_Noreturn static void become_witness(int socket)
{
	prctl(PR_SET_NAME, "signal-witness", 0, 0, 0);
	pthread_t thread;
	if (!pthread_create(&thread, NULL, answer_questions, (void *)(intptr_t)socket))
		syscall(SYS_exit, 0);
	_exit(1);
}

struct witness witness_start(void)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return (struct witness){-1, -1};
	pid_t pid = fork();
	close(ends[!!pid]);
	if (!pid)
		become_witness(ends[1]);
	return (struct witness){pid, ends[0]};
}

static bool ask(const struct witness *witness, struct question question, pid_t *sender)
{
	/* SIGSTOP for the group and SIGCONT for psym alone would leave it stopped. */
	siginfo_t state = {0};
	if (witness->pid > 0 && !waitid(P_PID, witness->pid, &state, WSTOPPED | WNOHANG) &&
	    state.si_pid)
		kill(witness->pid, SIGCONT);
	return send(witness->socket, &question, sizeof question, MSG_NOSIGNAL) > 0 &&
	       read(witness->socket, sender, sizeof *sender) > 0;
}

bool witness_saw(const struct witness *witness, const siginfo_t *signal_info)
{
	int number = signal_info->si_signo;
	bool queues = number >= SIGRTMIN;
	/* The kernel signals a group's newest member first, so the witness has its copy by now. */
	pid_t sender;
	if (!ask(witness, (struct question){number, queues ? 0 : GRACE_NS}, &sender))
		return signal_info->si_code == SI_KERNEL;
	if (sender != signal_info->si_pid)
		return false;
	/* What has merged into one signal there may be two here. */
	while (!queues && take_signal(number, 0) != NO_SENDER)
		ask(witness, (struct question){number, 0}, &sender);
	return true;
}

void witness_stop(struct witness *witness)
{
	if (witness->pid > 0) {
		kill(witness->pid, SIGKILL);
		waitpid(witness->pid, NULL, 0);
	}
	close(witness->socket);
	*witness = (struct witness){-1, -1};
}
