/* Programs that give up rights, and then work for long enough that their log has to grow. */
#include "scenario.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { NOBODY = 65534, LONG_MS = 600, END = -1 };

static void *thread_work(void *unused)
{
	work(LONG_MS / 2.0);
	return unused;
}

static void work_here_and_in_child(void)
{
	pid_t child = fork();
	in_thread(thread_work, NULL);
	if (!child)
		exit(0);
	await_success(child);
}

static void becomes_nobody(void)
{
	REQUIRE(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
	work_here_and_in_child();
}

static void borrows_nobody(void)
{
	REQUIRE(!seteuid(NOBODY));
	work(LONG_MS);
}

static void enters_empty_root(void)
{
	REQUIRE(!mkdir("empty", 0755) && !chroot("empty") && !chdir("/"));
	REQUIRE(!setresuid(NOBODY, NOBODY, NOBODY));
	work(LONG_MS);
}

static void forbids_files(void)
{
	REQUIRE(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}));
	REQUIRE(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}));
	work(LONG_MS);
}

static void stays_single_threaded(void)
{
	work(100);
	REQUIRE(!unshare(CLONE_THREAD));
	work(100);
}

static int (*call_prctl)(int, ...) = prctl;

/* The listed calls get one action and all others the other. */
static void install(unsigned listed, unsigned others, const int *numbers, bool all_threads)
{
	struct sock_filter code[64] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
	unsigned short length = 1;
	for (; *numbers != END; numbers++) {
		code[length++] =
			(struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, *numbers, 0, 1);
		code[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, listed);
	}
	code[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, others);
	struct sock_fprog program = {length, code};
	REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	REQUIRE(all_threads ? !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				       SECCOMP_FILTER_FLAG_TSYNC, &program)
			    : !call_prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

static void kills_for_perf(void)
{
	install(SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, (int[]){SYS_perf_event_open, END},
		true);
	work_here_and_in_child();
}

/* As a foreign function interface does. */
static void filters_past_the_hooks(void)
{
	call_prctl = dlsym(dlopen("libc.so.6", RTLD_NOW), "prctl");
	install(SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, (int[]){SYS_perf_event_open, END},
		false);
	work_here_and_in_child();
}

static void traps_on_opening(void)
{
	install(SECCOMP_RET_TRAP, SECCOMP_RET_ALLOW,
		(int[]){SYS_openat, SYS_perf_event_open, SYS_mkdirat, SYS_ftruncate, END}, false);
	in_thread(thread_work, NULL);
	work(LONG_MS / 2.0);
}

/* As browsers do: of the CPU clocks, only the thread's own is allowed. */
static void allows_one_cpu_clock(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 0, 2),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, CLOCK_TAI, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)};
	install(SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW,
		(int[]){SYS_perf_event_open, SYS_getrusage, END}, false);
	REQUIRE(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		       &(struct sock_fprog){sizeof code / sizeof *code, code}));
	work(LONG_MS);
}

static void allows_few_calls(void)
{
	install(SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS,
		(int[]){SYS_write, SYS_exit_group, SYS_clock_gettime, SYS_rt_sigreturn, END}, true);
	work(LONG_MS);
}

static void allows_no_signals(void)
{
	work(200);
	install(SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS,
		(int[]){SYS_write, SYS_exit_group, SYS_clock_gettime, END}, true);
	work(100);
}

static void strict_mode(void)
{
	work(200);
	/* The kernel refuses it under a filter. */
	REQUIRE(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) || errno == EINVAL);
	count_to(100000000);
	report_ok();
	syscall(SYS_exit, 0);
}

static void execs_under_filter(void)
{
	work(150);
	install(SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, (int[]){SYS_clone, SYS_prctl, END},
		false);
	execl("/bin/echo", "echo", "ok", NULL);
	abort();
}

SCENARIOS(SCENARIO(becomes_nobody), SCENARIO(borrows_nobody), SCENARIO(enters_empty_root),
	  SCENARIO(forbids_files), SCENARIO(stays_single_threaded), SCENARIO(kills_for_perf),
	  SCENARIO(filters_past_the_hooks), SCENARIO(traps_on_opening),
	  SCENARIO(allows_one_cpu_clock), SCENARIO(allows_few_calls), SCENARIO(allows_no_signals),
	  SCENARIO(strict_mode), SCENARIO(execs_under_filter))
