/* Programs that use, block and wait for signals, SIGURG among them. */
// build: -Wno-deprecated-declarations
#include "scenario.h"
#include <poll.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>

static atomic_int handled;
static atomic_bool finished;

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

static bool is_blocked(int number)
{
	sigset_t mask;
	REQUIRE(!pthread_sigmask(SIG_BLOCK, NULL, &mask));
	return sigismember(&mask, number);
}

static void own_handler(void)
{
	sighandler_t (*const setters[])(int, sighandler_t) = {signal, sysv_signal, sigset};
	for (int i = 0; i < 3; i++) {
		REQUIRE(setters[i](SIGURG, count) == SIG_DFL);
		work(40);
		REQUIRE(handled == i && !raise(SIGURG) && handled == i + 1);
		REQUIRE(signal(SIGURG, SIG_DFL) == (i == 1 ? SIG_DFL : count));
	}
	REQUIRE(!sigignore(SIGURG) && !raise(SIGURG) && handled == 3);
	work(40);
}

static void actions_read_back(void)
{
	for (int flags = 0; flags <= SA_ONSTACK; flags += SA_ONSTACK)
		for (int blocks = 0; blocks < 2; blocks++) {
			struct sigaction set = {.sa_handler = count, .sa_flags = flags}, got;
			set.sa_mask = only(blocks ? SIGURG : SIGINT);
			REQUIRE(!sigaction(SIGUSR1, &set, NULL) && !sigaction(SIGUSR1, NULL, &got));
			REQUIRE(sigismember(&got.sa_mask, SIGURG) == blocks);
		}
	stack_t stack;
	REQUIRE(!sigaltstack(NULL, &stack) && stack.ss_flags == SS_DISABLE);
	work(100);
}

static void *inherits_block(void *unused)
{
	REQUIRE(is_blocked(SIGURG));
	work(60);
	return unused;
}

static void blocked_until_unblocked(void)
{
	sigset_t urgent = only(SIGURG), pending;
	signal(SIGURG, count);
	REQUIRE(!sigprocmask(SIG_BLOCK, &urgent, NULL) && is_blocked(SIGURG));
	in_thread(inherits_block, NULL);
	REQUIRE(!sigpending(&pending) && !sigismember(&pending, SIGURG));
	REQUIRE(!kill(getpid(), SIGURG) && !handled);
	REQUIRE(!sigpending(&pending) && sigismember(&pending, SIGURG));
	REQUIRE(!sigprocmask(SIG_UNBLOCK, &urgent, NULL) && handled == 1 && !is_blocked(SIGURG));
	work(100);
	REQUIRE(handled == 1);
}

static void old_ways_to_block(void)
{
	sigsetmask(~0);
	work(40);
	REQUIRE(is_blocked(SIGURG) && !sigrelse(SIGURG) && !is_blocked(SIGURG) && !sighold(SIGURG));
	work(40);
	unsigned long none = 0, all = ~0ul, old;
	REQUIRE(!syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, &old, 8) &&
		old & 1 << (SIGURG - 1));
	REQUIRE(!syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &old, 8) && !old);
	work(80);
}

static void sigwait_loop(void)
{
	sigset_t all = block_everything();
	siginfo_t info;
	int number;
	for (int round = 0; round < 10; round++) {
		work(15);
		REQUIRE(sigtimedwait(&all, &info, &(struct timespec){0, 1000000}) < 0 &&
			errno == EAGAIN);
		REQUIRE(!sigqueue(getpid(), SIGURG, (union sigval){round}));
		REQUIRE(sigwaitinfo(&all, &info) == SIGURG && info.si_value.sival_int == round);
		REQUIRE(!raise(SIGURG) && !sigwait(&all, &number) && number == SIGURG);
	}
}

static void signalfd_gets_urgent(void)
{
	sigset_t all = block_everything();
	struct signalfd_siginfo info;
	int fd = signalfd(-1, &all, SFD_NONBLOCK);
	work(150);
	REQUIRE(read(fd, &info, sizeof info) < 0 && !kill(getpid(), SIGURG));
	work(10);
	REQUIRE(read(fd, &info, sizeof info) > 0 && info.ssi_signo == SIGURG &&
		info.ssi_code == SI_USER);
	REQUIRE(read(fd, &info, sizeof info) < 0);
}

static void woken_through_signalfd(void)
{
	sigset_t urgent = only(SIGURG);
	struct signalfd_siginfo info;
	int fd = signalfd(-1, &urgent, 0);
	REQUIRE(!sigprocmask(SIG_BLOCK, &urgent, NULL));
	for (int i = 0; i < 4; i++) {
		REQUIRE(!kill(getpid(), SIGURG) && read(fd, &info, sizeof info) > 0);
		work(40);
	}
}

static void *send_soon(void *target)
{
	usleep(20000);
	pthread_kill(*(pthread_t *)target, SIGURG);
	return NULL;
}

static void temporary_masks(void)
{
	sigset_t none;
	struct epoll_event event;
	pthread_t self = pthread_self(), sender;
	sigemptyset(&none);
	signal(SIGURG, count);
	block_everything();
	for (int i = 0; i < 8; i++) {
		work(20);
		REQUIRE(i % 2 ? !raise(SIGURG) : !pthread_create(&sender, NULL, send_soon, &self));
		int result = i < 2   ? sigsuspend(&none)
			     : i < 4 ? ppoll(NULL, 0, NULL, &none)
			     : i < 6 ? pselect(0, NULL, NULL, NULL, NULL, &none)
				     : epoll_pwait(epoll_create1(0), &event, 1, -1, &none);
		REQUIRE(result < 0 && errno == EINTR && handled == i + 1 && is_blocked(SIGURG));
		REQUIRE(i % 2 || !pthread_join(sender, NULL));
	}
}

static void pauses_for_urgent(void)
{
	pthread_t self = pthread_self(), sender;
	signal(SIGURG, count);
	REQUIRE(!sighold(SIGURG) && !pthread_create(&sender, NULL, send_soon, &self));
	REQUIRE(sigpause(SIGURG) < 0 && errno == EINTR && handled == 1 && is_blocked(SIGURG));
	work(100);
}

static void *spin(void *unused)
{
	while (!finished)
		work(1);
	return unused;
}

/* Each signal is sent once and awaited, as a runtime does that stops its threads. */
static void none_swallowed(void)
{
	pthread_t thread;
	signal(SIGURG, count);
	REQUIRE(!pthread_create(&thread, NULL, spin, NULL));
	double until = milliseconds(CLOCK_MONOTONIC) + 700;
	for (int sent = 1; milliseconds(CLOCK_MONOTONIC) < until; sent++) {
		REQUIRE(!pthread_kill(thread, SIGURG));
		for (int naps = 0; handled < sent; naps++)
			REQUIRE(naps < 200000 && !usleep(30));
		REQUIRE(handled == sent);
	}
	finished = true;
	pthread_join(thread, NULL);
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

static void raise_urgent(int number)
{
	REQUIRE(number && !raise(SIGURG) && !handled);
}

static void handler_holds_urgent(void)
{
	struct sigaction action = {.sa_handler = raise_urgent, .sa_mask = only(SIGURG)};
	signal(SIGURG, count);
	REQUIRE(!sigaction(SIGUSR1, &action, NULL) && !raise(SIGUSR1) && handled == 1);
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
	REQUIRE(is_blocked(SIGURG) && signal(SIGURG, SIG_DFL) == SIG_IGN);
	work(100);
}

static void state_survives_exec(void)
{
	REQUIRE(!sighold(SIGURG) && !sigignore(SIGURG));
	REQUIRE(execl("/nonexistent", "x", NULL) < 0 && errno == ENOENT && is_blocked(SIGURG));
	work(100);
	execl(scenario_arguments[0], scenario_arguments[0], "check_after_exec", NULL);
	abort();
}

SCENARIOS(SCENARIO(own_handler), SCENARIO(actions_read_back), SCENARIO(blocked_until_unblocked),
	  SCENARIO(old_ways_to_block), SCENARIO(sigwait_loop), SCENARIO(signalfd_gets_urgent),
	  SCENARIO(woken_through_signalfd), SCENARIO(pauses_for_urgent), SCENARIO(temporary_masks),
	  SCENARIO(none_swallowed), SCENARIO(own_profiler), SCENARIO(deletes_missing_timer),
	  SCENARIO(handler_holds_urgent), SCENARIO(sleeps_are_whole), SCENARIO(state_survives_exec),
	  SCENARIO(check_after_exec))
