/* The ways to start and end threads and processes. */
#include "scenario.h"
#include <aio.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <threads.h>

static sem_t done;
static atomic_bool finished;

FRAME static int returns_seven(void *unused)
{
	work(150);
	return unused ? 0 : 7;
}

static void c11_thread(void)
{
	thrd_t thread;
	int result;
	REQUIRE(thrd_create(&thread, returns_seven, NULL) == thrd_success);
	REQUIRE(thrd_join(thread, &result) == thrd_success && result == 7);
}

FRAME static void notified(union sigval value)
{
	REQUIRE(value.sival_int == 42);
	work(150);
	sem_post(&done);
}

static struct sigevent notification = {
	.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified, .sigev_value = {42}};

static void timer_thread(void)
{
	timer_t timer;
	REQUIRE(!sem_init(&done, 0, 0) && !timer_create(CLOCK_MONOTONIC, &notification, &timer));
	REQUIRE(!timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1}}, NULL));
	REQUIRE(!sem_wait(&done));
}

static void aio_thread(void)
{
	static char byte;
	struct aiocb request = {.aio_fildes = open("/dev/zero", O_RDONLY),
				.aio_buf = &byte,
				.aio_nbytes = 1,
				.aio_sigevent = notification};
	REQUIRE(!sem_init(&done, 0, 0) && !aio_read(&request) && !sem_wait(&done));
}

FRAME static void *brief(void *unused)
{
	work(0.4);
	return unused;
}

static void brief_threads(void)
{
	for (int i = 0; i < 1500; i++)
		in_thread(brief, NULL);
}

FRAME static void destructor(void *value)
{
	work(value ? 150 : 0);
}

static void *sets_key(void *key)
{
	pthread_setspecific(*(pthread_key_t *)key, key);
	pthread_exit(NULL);
}

static void key_destructor(void)
{
	pthread_key_t key;
	REQUIRE(!pthread_key_create(&key, destructor));
	in_thread(sets_key, &key);
}

static void *until_cancelled(void *unused)
{
	// NOLINTNEXTLINE(bugprone-posix-return,cert-pos47-c)
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	work(1e9);
	return unused;
}

static void cancellation(void)
{
	for (int i = 0; i < 30; i++) {
		pthread_t thread;
		void *result;
		REQUIRE(!pthread_create(&thread, NULL, until_cancelled, NULL));
		work(6);
		REQUIRE(!pthread_cancel(thread) && !pthread_join(thread, &result));
		REQUIRE(result == PTHREAD_CANCELED);
	}
}

static void *several_ticks(void *unused)
{
	work(15);
	return unused;
}

static void *start_threads(void *unused)
{
	for (int i = 0; i < 8; i++)
		in_thread(several_ticks, NULL);
	finished = true;
	return unused;
}

/* While other threads have us open files and events, the lowest descriptor is always free. */
static void descriptors_unseen(void)
{
	pthread_t threads[4];
	syscall(SYS_close_range, 3, ~0u, 0);
	for (int i = 0; i < 4; i++)
		REQUIRE(!pthread_create(&threads[i], NULL, start_threads, NULL));
	while (!finished)
		REQUIRE(dup(0) == 3 && fcntl(4, F_GETFD) < 0 && !close(3));
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static void no_descriptors_left(void)
{
	REQUIRE(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}));
	while (dup(0) >= 0) {
	}
	work(700);
}

static int child_work(void *unused)
{
	work(60);
	return !!unused;
}

static void every_fork(void)
{
	static _Alignas(16) char stack[1 << 16];
	for (int way = 0; way < 3; way++) {
		pid_t child = way == 0	 ? fork()
			      : way == 1 ? _Fork()
					 : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
		if (!child)
			_exit(child_work(NULL));
		await_success(child);
	}
	await_success(clone(child_work, stack + sizeof stack, SIGCHLD, NULL));
}

static int in_shared_memory(void *unused)
{
	sigset_t all;
	sigfillset(&all);
	signal(SIGURG, SIG_IGN);
	sigprocmask(SIG_SETMASK, &all, NULL);
	return execl("/bin/true", "true", unused, NULL);
}

static void vfork_child_changes_signals(void)
{
	static _Alignas(16) char stack[1 << 16];
	sigset_t mask;
	await_success(clone(in_shared_memory, stack + sizeof stack,
			    CLONE_VM | CLONE_VFORK | SIGCHLD, NULL));
	REQUIRE(signal(SIGURG, SIG_DFL) == SIG_DFL);
	REQUIRE(!sigprocmask(SIG_BLOCK, NULL, &mask) && sigisemptyset(&mask));
	work(150);
}

static void just_work(void)
{
	work(150);
}

static void spawn_elsewhere(void)
{
	char *arguments[] = {scenario_arguments[0], "just_work", NULL};
	pid_t child;
	REQUIRE(!chdir("/") && !posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ));
	await_success(child);
	exit(0);
}

static void *outlive_main(void *unused)
{
	work(150);
	report_ok();
	return unused;
}

static void main_exits_first(void)
{
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, outlive_main, NULL));
	pthread_exit(NULL);
}

FRAME static void at_exit(void)
{
	work(150);
}

static void work_at_exit(void)
{
	atexit(at_exit);
}

static void ends_quickly(void)
{
	work(150);
	report_ok();
	quick_exit(0);
}

static void exits_while_threads_run(void)
{
	pthread_t thread;
	for (int i = 0; i < 3; i++)
		REQUIRE(!pthread_create(&thread, NULL, until_cancelled, NULL));
	work(200);
}

static void becomes_daemon(void)
{
	work(50);
	REQUIRE(!daemon(1, 1));
	work(100);
}

static void *leaves_no_room_at_first(void *unused)
{
	struct rlimit limit;
	REQUIRE(!getrlimit(RLIMIT_NPROC, &limit));
	/* Past the hooks, as when other processes have used up the allowance. */
	int (*set_limit)(int, const struct rlimit *) =
		dlsym(dlopen("libc.so.6", RTLD_NOW), "setrlimit");
	REQUIRE(!set_limit(RLIMIT_NPROC, &(struct rlimit){0, limit.rlim_max}));
	work(30);
	REQUIRE(!set_limit(RLIMIT_NPROC, &limit));
	work(300);
	return unused;
}

static void at_thread_limit(void)
{
	in_thread(leaves_no_room_at_first, NULL);
}

static void sets_title(void)
{
	char **last = environ;
	while (last[1])
		last++;
	REQUIRE(*last > *scenario_arguments);
	memset(*scenario_arguments, 0, *last + strlen(*last) - *scenario_arguments);
	work(100);
}

static void killed(void)
{
	work(atof(scenario_arguments[2]));
	raise(SIGKILL);
}

static void *work_then_wait(void *barrier)
{
	work(14);
	pthread_barrier_wait(barrier);
	return NULL;
}

/* No thread starts after these have ended. */
static void thread_pool(void)
{
	enum { THREADS = 40 };
	static pthread_barrier_t barrier;
	pthread_t thread;
	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		REQUIRE(!pthread_create(&thread, NULL, work_then_wait, &barrier));
	pthread_barrier_wait(&barrier);
}

static void *check_timers(void *unused)
{
	char line[100];
	int tid = 0, clock, count = 0;
	work(100);
	FILE *timers = fopen("/proc/self/timers", "r");
	while (fgets(line, sizeof line, timers)) {
		sscanf(line, "notify: signal/tid.%d", &tid);
		if (sscanf(line, "ClockID: %d", &clock) == 1 && ++count)
			REQUIRE(~clock >> 3 == tid);
	}
	REQUIRE(count == 2);
	return unused;
}

/* CRIU makes each timer anew from that file, all in the main thread. */
static void timers_name_their_threads(void)
{
	in_thread(check_timers, NULL);
}

SCENARIOS(SCENARIO(c11_thread), SCENARIO(thread_pool), SCENARIO(timer_thread), SCENARIO(aio_thread),
	  SCENARIO(brief_threads), SCENARIO(key_destructor), SCENARIO(cancellation),
	  SCENARIO(descriptors_unseen), SCENARIO(no_descriptors_left), SCENARIO(every_fork),
	  SCENARIO(vfork_child_changes_signals), SCENARIO(just_work), SCENARIO(spawn_elsewhere),
	  SCENARIO(main_exits_first), SCENARIO(work_at_exit), SCENARIO(ends_quickly),
	  SCENARIO(exits_while_threads_run), SCENARIO(becomes_daemon), SCENARIO(at_thread_limit),
	  SCENARIO(sets_title), SCENARIO(killed), SCENARIO(timers_name_their_threads))
