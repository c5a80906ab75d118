/* Zygotes: programs that shut themselves off from the file system, and then fork their workers. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <semaphore.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "wander.h"

enum { WORKERS = 4, WORK_MS = 200, NOBODY = 65534 };

FRAME static void worker(void)
{
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < WORK_MS)
		wander(100);
}

/* No one waits for them, so their time is known from their logs alone. */
static void fork_workers(void)
{
	signal(SIGCHLD, SIG_IGN);
	for (int i = 0; i < WORKERS; i++)
		if (!fork()) {
			worker();
			exit(0);
		}
	REQUIRE(wait(NULL) < 0 && errno == ECHILD);
}

static int enter_jail(void *unused)
{
	(void)unused;
	return chroot("empty") || chdir("/");
}

static void changes_root(void)
{
	REQUIRE(!mkdir("empty", 0777) && !enter_jail(NULL));
	fork_workers();
}

/* As Chromium does. */
static void has_a_child_change_root(void)
{
	static _Alignas(16) char stack[64 << 10];
	REQUIRE(!mkdir("empty", 0777));
	await_success(
		clone(enter_jail, stack + sizeof stack, CLONE_FS | CLONE_VM | CLONE_VFORK, NULL));
	fork_workers();
}

static void becomes_nobody(void)
{
	REQUIRE(!setuid(NOBODY));
	fork_workers();
}

static void kill_for(unsigned number)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	REQUIRE(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		       &(struct sock_fprog){sizeof code / sizeof *code, code}));
}

static void forbids_opening(void)
{
	kill_for(SYS_openat);
	kill_for(SYS_mremap);
	fork_workers();
}

static void *work_and_stay(void *done)
{
	work(WORK_MS);
	sem_post(done);
	pause();
	return NULL;
}

/* The second thread's time is known only from the process's clock, which the first one reads. */
static void is_killed_without_timers(void)
{
	pthread_t thread;
	sem_t done;
	kill_for(SYS_timer_create);
	kill_for(SYS_perf_event_open);
	REQUIRE(!sem_init(&done, 0, 0) && !pthread_create(&thread, NULL, work_and_stay, &done));
	sem_wait(&done);
	work(2 * WORK_MS);
	raise(SIGKILL);
}

static void stays_free(void)
{
	REQUIRE(chroot("missing"));
	fork_workers();
}

static void outlives_its_folder(void)
{
	REQUIRE(chroot("missing") && !system("LD_PRELOAD= exec rm -r psamp.data"));
	fork_workers();
}

SCENARIOS(SCENARIO(changes_root), SCENARIO(has_a_child_change_root), SCENARIO(becomes_nobody),
	  SCENARIO(forbids_opening), SCENARIO(is_killed_without_timers), SCENARIO(stays_free),
	  SCENARIO(outlives_its_folder))
