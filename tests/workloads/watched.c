/*
 * Hosts that a watching thread could harm or misread. Each fails if it notices anything amiss.
 *
 *   watched idle THREADS SECONDS   prints its CPU seconds, in all and in the second half
 *   watched brief                  short sleeps of two lengths; prints the seconds of each as JSON
 *   watched windows                records and labels some sleeps; prints their seconds
 *   watched churn                  threads that wake, end and lose their stacks all the time
 *   watched setuid | raw-setuid | filter | unshare | raw-exit | main-exits | signals | unhooked
 */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../support/perf_filter.h"

#include "abi/psamp.h"

#define KEEP __attribute__((noipa))
#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(1)))

enum { NOBODY = 65534, STACK_BYTES = 256 << 10 };

static double seconds(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Returns the seconds that it took. */
#define DEFINE_REST(name)                                                                          \
	KEEP static double name(useconds_t microseconds)                                           \
	{                                                                                          \
		double start = seconds(CLOCK_MONOTONIC);                                           \
		CHECK(!usleep(microseconds));                                                      \
		return seconds(CLOCK_MONOTONIC) - start;                                           \
	}

DEFINE_REST(rest_before)
DEFINE_REST(rest_after)

KEEP static void spin(double time)
{
	for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + time;
	     seconds(CLOCK_THREAD_CPUTIME_ID) < end;) {
	}
}

static bool all_threads_have(const char *line)
{
	DIR *tasks = opendir("/proc/self/task");
	bool all = true;
	for (struct dirent *task; (task = readdir(tasks));) {
		char path[300], status[4096] = {0};
		snprintf(path, sizeof path, "/proc/self/task/%s/status", task->d_name);
		int fd = open(path, O_RDONLY);
		all &= read(fd, status, sizeof status - 1) <= 0 || *task->d_name == '.' ||
		       strstr(status, line);
		close(fd);
	}
	closedir(tasks);
	return all;
}

KEEP static void *stay_idle(void *unused)
{
	pthread_setname_np(pthread_self(), "idler");
	pause();
	abort();
	return unused;
}

static void idle(int count, double time)
{
	pthread_attr_t small;
	pthread_t thread;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	for (int i = 0; i < count; i++)
		CHECK(!pthread_create(&thread, &small, stay_idle, NULL));
	rest_before((useconds_t)(time * 5e5));
	double halfway = seconds(CLOCK_PROCESS_CPUTIME_ID);
	rest_after((useconds_t)(time * 5e5));
	double end = seconds(CLOCK_PROCESS_CPUTIME_ID);
	printf("%f %f\n", end, end - halfway);
}

static void brief(void)
{
	double before = 0, after = 0;
	for (int i = 0; i < 1500; i++) {
		before += rest_before(100);
		spin(0.0002);
		after += rest_after(700);
	}
	printf("{\"rest_before\": %f, \"rest_after\": %f}\n", before, after);
}

KEEP static void *nap_twice(void *unused)
{
	for (int i = 0; i < 3; i++) {
		rest_before(1);
		CHECK(!usleep(1));
	}
	return unused;
}

static void churn(void)
{
	for (int i = 0; i < 2000; i++) {
		pthread_attr_t own;
		pthread_t thread;
		void *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		pthread_attr_init(&own);
		pthread_attr_setstack(&own, stack, STACK_BYTES);
		CHECK(!pthread_create(&thread, &own, nap_twice, NULL));
		CHECK(!pthread_join(thread, NULL) && !munmap(stack, STACK_BYTES));
	}
}

static void windows(void)
{
	double inside = 0;
	for (int i = 0; i < 6; i++) {
		rest_before(100000);
		psamp_start();
		psamp_label(i % 2 ? "odd" : "even");
		inside += rest_after(i % 2 ? 300000 : 100000);
		psamp_label(NULL);
		psamp_stop();
	}
	printf("%f\n", inside);
}

static void change_user(void)
{
	CHECK(!setgroups(0, NULL) && !setgid(NOBODY) && all_threads_have("Gid:\t65534\t65534"));
	CHECK(!setuid(NOBODY) && all_threads_have("Uid:\t65534\t65534\t65534"));
}

/* As a program does that makes its own system calls. */
static long unseen_call(long number, long argument)
{
#ifdef __x86_64__
	__asm__ volatile("syscall" : "+a"(number) : "D"(argument) : "rcx", "r11", "memory");
	return number;
#else
	return syscall(number, argument);
#endif
}

static void change_user_unseen(void)
{
	CHECK(!unseen_call(SYS_setuid, NOBODY));
	for (int i = 0; !all_threads_have("Uid:\t65534\t65534\t65534"); i++)
		CHECK(i < 3000 && !usleep(10000));
}

static void *add_filter(void *flags)
{
	struct sock_filter rules[] = PERF_FILTER(SECCOMP_RET_KILL_PROCESS);
	struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L));
	CHECK(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter));
	return NULL;
}

/* A watcher left with a filter of its own would make the last call fail. */
static void filter(void)
{
	pthread_t thread;
	add_filter(NULL);
	CHECK(all_threads_have("Seccomp:\t2"));
	CHECK(!pthread_create(&thread, NULL, add_filter, NULL) && !pthread_join(thread, NULL));
	rest_before(50000);
	add_filter((void *)SECCOMP_FILTER_FLAG_TSYNC);
}

static void block_signals(void)
{
	sigset_t all, pending;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	for (int number = SIGHUP; number <= SIGTERM; number++)
		CHECK(number == SIGKILL ||
		      (!kill(getpid(), number) && !usleep(2000) && !sigpending(&pending) &&
		       sigismember(&pending, number)));
}

KEEP static void *outlive(void *unused)
{
	rest_after(300000);
	return unused;
}

/* As jemalloc does, which looks libc's function up for itself. */
static void start_unseen(void)
{
	pthread_t thread;
	__typeof__(pthread_create) *create =
		dlsym(dlopen("libc.so.6", RTLD_LAZY), "pthread_create");
	create = create ?: dlsym(dlopen("libpthread.so.0", RTLD_LAZY), "pthread_create");
	CHECK(!create(&thread, NULL, stay_idle, NULL) && !create(&thread, NULL, outlive, NULL));
	rest_before(1500000);
}

static void change(const char *what)
{
	pthread_t thread;
	rest_before(100000);
	if (!strcmp(what, "setuid"))
		change_user();
	if (!strcmp(what, "raw-setuid"))
		change_user_unseen();
	if (!strcmp(what, "filter"))
		filter();
	if (!strcmp(what, "unshare"))
		CHECK(!unshare(CLONE_THREAD | CLONE_SIGHAND | CLONE_VM));
	if (!strcmp(what, "unhooked"))
		start_unseen();
	if (!strcmp(what, "signals"))
		block_signals();
	if (!strcmp(what, "raw-exit"))
		unseen_call(SYS_exit, 7);
	if (!strcmp(what, "main-exits") && !pthread_create(&thread, NULL, outlive, NULL))
		pthread_exit(NULL);
	rest_after(300000);
}

int main(int argc, char **argv)
{
	if (argc == 4)
		idle(atoi(argv[2]), atof(argv[3]));
	else if (argc != 2)
		return 2;
	else if (!strcmp(argv[1], "brief"))
		brief();
	else if (!strcmp(argv[1], "churn"))
		churn();
	else if (!strcmp(argv[1], "windows"))
		windows();
	else
		change(argv[1]);
	return 0;
}
