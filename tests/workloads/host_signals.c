/* Programs that use, block and wait for signals. */
// build: -Wno-deprecated-declarations
#include "scenario.h"
#include <dlfcn.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/time.h>

static atomic_int handled;

static void count(int number)
{
	(void)number;
	handled++;
}

static sigset_t only(int number)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, number);
	return set;
}

static sigset_t block_everything(void)
{
	sigset_t all;
	sigfillset(&all);
	REQUIRE(!sigprocmask(SIG_BLOCK, &all, NULL));
	return all;
}

/* libc's own function, since the recorder sees calls of syscall. */
static void block_without_libc(void)
{
	long (*raw)(long, ...) = dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall");
	REQUIRE(!raw(SYS_rt_sigprocmask, SIG_SETMASK, &(unsigned long){~0ul}, NULL, 8));
}

static void catches_everything(void)
{
	for (int number = 1; number <= SIGRTMAX; number++)
		signal(number, count);
	work(150);
	REQUIRE(!handled && !raise(SIGURG) && !raise(SIGIO) && handled == 2);
}

static void actions_read_back(void)
{
	struct sigaction set = {.sa_handler = count,
				.sa_mask = only(SIGINT),
				.sa_flags = SA_ONSTACK},
			 got;
	REQUIRE(!sigaction(SIGUSR1, &set, NULL) && !sigaction(SIGUSR1, NULL, &got));
	REQUIRE(got.sa_handler == count &&
		(got.sa_flags & (SA_ONSTACK | SA_SIGINFO)) == SA_ONSTACK);
	REQUIRE(!memcmp(&got.sa_mask, &set.sa_mask, sizeof(long)));
	REQUIRE(signal(SIGUSR1, SIG_DFL) == count);
	stack_t stack;
	REQUIRE(!sigaltstack(NULL, &stack) && stack.ss_flags == SS_DISABLE);
	work(100);
	REQUIRE(!sigaction(SIGIO, NULL, &got) && got.sa_handler == SIG_DFL);
	REQUIRE(signal(SIGIO, SIG_IGN) == SIG_DFL);
}

static void block_some(int number)
{
	sigset_t set = only(SIGURG);
	sigaddset(&set, number);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

static void mask_after_handler(void)
{
	sigset_t mask;
	sigemptyset(&mask);
	signal(SIGUSR1, block_some);
	REQUIRE(!raise(SIGUSR1) && !sigprocmask(SIG_BLOCK, NULL, &mask) && sigisemptyset(&mask));
	work(100);
}

static void ignored_signals(void)
{
	pid_t child = fork();
	for (int i = 0; !child; i++) {
		kill(getppid(), i % 2 ? SIGURG : SIGWINCH);
		if (usleep(5000) || i == 20)
			_exit(0);
	}
	REQUIRE(poll(NULL, 0, 150) == 0);
	await_success(child);
	work(100);
}

static void every_way_to_block(void)
{
	unsigned long all = ~0ul;
	sigset_t filled;
#ifdef __GLIBC__
	sigsetmask(~0);
#endif
	work(50);
	memset(&filled, 0xff, sizeof filled);
	REQUIRE(!sigprocmask(SIG_SETMASK, &filled, NULL));
	work(50);
	REQUIRE(!syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, 8));
	work(150);
}

static void resets_every_action(void)
{
	static const long default_action[4];
	for (int number = 1; number <= SIGRTMAX; number++)
		syscall(SYS_rt_sigaction, number, default_action, NULL, 8);
	work(150);
}

static void sigwait_loop(void)
{
	sigset_t all = block_everything();
	siginfo_t info;
	for (int round = 0; round < 10; round++) {
		work(15);
		REQUIRE(sigtimedwait(&all, &info, &(struct timespec){0, 1000000}) < 0 &&
			errno == EAGAIN);
		REQUIRE(!sigqueue(getpid(), SIGRTMIN, (union sigval){round}));
		REQUIRE(sigwaitinfo(&all, &info) == SIGRTMIN && info.si_value.sival_int == round);
	}
}

/* As PostgreSQL's processes are woken. */
static void woken_through_signalfd(void)
{
	sigset_t all = block_everything();
	struct signalfd_siginfo info;
	int fd = signalfd(-1, &all, SFD_NONBLOCK);
	for (int i = 0; i < 300; i++) {
		REQUIRE(read(fd, &info, sizeof info) < 0 && !kill(getpid(), SIGURG));
		work(0.5);
		REQUIRE(read(fd, &info, sizeof info) > 0 && info.ssi_signo == SIGURG);
	}
}

static void limit_queued_signals(rlim_t most)
{
	REQUIRE(!setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){most, most}));
}

/* The kernel then answers each overflow of a perf event with SIGIO. */
static void fills_signal_queue(void)
{
	sigset_t queued = only(SIGRTMIN);
	limit_queued_signals(2000);
	work(100);
	REQUIRE(!sigprocmask(SIG_BLOCK, &queued, NULL));
	while (!sigqueue(getpid(), SIGRTMIN, (union sigval){0})) {
	}
	work(30);
	while (sigtimedwait(&queued, NULL, &(struct timespec){0}) > 0) {
	}
}

static void sigio_still_kills(void)
{
	int status;
	pid_t child = fork();
	work(100);
	if (!child)
		_exit(kill(getpid(), SIGIO));
	REQUIRE(wait(&status) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGIO);
}

static void own_profiler(void)
{
	signal(SIGPROF, count);
	REQUIRE(!setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL));
	while (handled < 15)
		work(10);
}

static void deletes_missing_timer(void)
{
	static timer_t never_created;
	REQUIRE(timer_delete(never_created) < 0 && errno == EINVAL);
	work(100);
}

static void sleeps_are_whole(void)
{
	for (int i = 0; i < 150; i++) {
		errno = EDOM;
		work(0.2 * (i % 9));
		REQUIRE(errno == EDOM);
		REQUIRE(i % 2 ? !usleep(300) : !poll(NULL, 0, 1));
	}
}

static void check_after_exec(void)
{
	work(100);
}

/* A sample that is still pending would kill the next image. */
static void execs_with_all_blocked(void)
{
	REQUIRE(execl("/nonexistent", "x", NULL) < 0 && errno == ENOENT);
	work(100);
	block_without_libc();
	work(30);
	execl(scenario_arguments[0], scenario_arguments[0], "check_after_exec", NULL);
	abort();
}

FRAME static void after_steps(void)
{
	work(400);
}

/* Each step costs the child CPU time, so a handler that is stepped through earns the next sample.
 */
static void single_steps_child(void)
{
	enum { TURNS = 4000, MOST_STEPS = 20 * TURNS };
	int status, passed = 0;
	pid_t child = fork();
	if (!child) {
		REQUIRE(!ptrace(PTRACE_TRACEME, 0, 0, 0) && !kill(getpid(), SIGUSR1));
		count_to(TURNS);
		kill(getpid(), SIGUSR2);
		after_steps();
		exit(0);
	}
	for (int steps = -1; passed != SIGUSR2; steps += steps >= 0) {
		REQUIRE(steps < MOST_STEPS && wait(&status) == child && WIFSTOPPED(status));
		passed = WSTOPSIG(status);
		steps += passed == SIGUSR1;
		bool is_ours = passed == SIGTRAP || passed == SIGUSR1 || passed == SIGUSR2;
		REQUIRE(!ptrace(passed == SIGUSR2 ? PTRACE_DETACH
				: steps < 0	  ? PTRACE_CONT
						  : PTRACE_SINGLESTEP,
				child, 0, is_ours ? 0 : passed));
	}
	await_success(child);
}

SCENARIOS(SCENARIO(catches_everything), SCENARIO(actions_read_back), SCENARIO(mask_after_handler),
	  SCENARIO(ignored_signals), SCENARIO(every_way_to_block), SCENARIO(resets_every_action),
	  SCENARIO(sigwait_loop), SCENARIO(woken_through_signalfd), SCENARIO(fills_signal_queue),
	  SCENARIO(sigio_still_kills), SCENARIO(own_profiler), SCENARIO(deletes_missing_timer),
	  SCENARIO(sleeps_are_whole), SCENARIO(execs_with_all_blocked), SCENARIO(check_after_exec),
	  SCENARIO(single_steps_child))
