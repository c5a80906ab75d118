/*
 * crowd MODE COUNT [ARGUMENT...]: many threads, processes or modules.
 *
 *   spawn COUNT CMD [NAME=VALUE...]   prints the microseconds to run CMD with those variables
 *   join COUNT                        prints the microseconds to start and join an empty thread
 *   volley COUNT                      the same to send a byte to a child and get it back
 *   memory COUNT                      prints smaps_rollup while COUNT threads that have worked wait
 *   threads | processes COUNT         each works for a few milliseconds
 *   modules COUNT                     so does each of ./plugin0.so, ./plugin1.so, ...
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long count;
static char **rest;
static pthread_barrier_t all_worked;

static double microseconds(clockid_t clock_id)
{
	struct timespec now;
	clock_gettime(clock_id, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void count_up(void)
{
	for (volatile int i = 0; i < 100000; i++)
		continue;
}

static void work(void (*step)(void), double milliseconds)
{
	double end = microseconds(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1e3;
	while (microseconds(CLOCK_THREAD_CPUTIME_ID) < end)
		step();
}

static void *do_nothing(void *unused)
{
	return unused;
}

static void *work_briefly(void *unused)
{
	work(count_up, 6);
	return unused;
}

/* Long enough for the recorder to give the thread all that it gives a busy one. */
static void *work_and_stay(void *unused)
{
	work(count_up, 100);
	pthread_barrier_wait(&all_worked);
	pause();
	return unused;
}

static pthread_t start(void *(*body)(void *))
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, body, NULL))
		errx(1, "cannot start a thread");
	return thread;
}

static void one_spawn(void)
{
	pid_t child;
	int status;
	if (posix_spawn(&child, rest[0], NULL, NULL, (char *[]){rest[0], NULL}, rest + 1) ||
	    waitpid(child, &status, 0) < 0 || status)
		errx(1, "%s failed", rest[0]);
}

static void one_join(void)
{
	pthread_join(start(do_nothing), NULL);
}

static void one_volley(void)
{
	static int there[2], back[2];
	char byte = 0;
	if (!there[1]) {
		if (pipe(there) || pipe(back))
			err(1, "pipe");
		if (!fork()) {
			close(there[1]);
			while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
				continue;
			exit(0);
		}
	}
	if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
		err(1, "volley");
}

static void one_thread(void)
{
	pthread_join(start(work_briefly), NULL);
}

static void one_process(void)
{
	if (!fork())
		exit(work_briefly(NULL) != NULL);
	wait(NULL);
}

static void one_module(void)
{
	static int loaded;
	char path[32];
	snprintf(path, sizeof path, "./plugin%d.so", loaded++);
	void *plugin = dlopen(path, RTLD_NOW);
	if (!plugin)
		errx(1, "%s", dlerror());
	work(dlsym(plugin, "plugin_work"), 6);
}

static int show_memory(void)
{
	pthread_barrier_init(&all_worked, NULL, count + 1);
	for (long i = 0; i < count; i++)
		start(work_and_stay);
	work(count_up, 300);
	pthread_barrier_wait(&all_worked);
	FILE *totals = fopen("/proc/self/smaps_rollup", "r");
	for (int c; totals && (c = getc(totals)) != EOF;)
		putchar(c);
	return !totals || fclose(totals);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*once)(void);
		long untimed; /* so many come first, and bear what a process pays only once */
	} modes[] = {{"spawn", one_spawn, 0},
		     {"join", one_join, 3000},
		     {"threads", one_thread, 0},
		     {"processes", one_process, 0},
		     {"modules", one_module, 0},
		     {"volley", one_volley, 60000},
		     {0}};
	if (argc < 3)
		return 2;
	count = strtol(argv[2], NULL, 10);
	rest = argv + 3;
	if (!strcmp(argv[1], "memory"))
		return show_memory();
	for (size_t mode = 0; modes[mode].name; mode++) {
		if (strcmp(argv[1], modes[mode].name) != 0)
			continue;
		for (long i = 0; i < modes[mode].untimed; i++)
			modes[mode].once();
		double begin = microseconds(CLOCK_MONOTONIC);
		for (long i = 0; i < count; i++)
			modes[mode].once();
		return printf("%f\n", (microseconds(CLOCK_MONOTONIC) - begin) / (double)count) < 0;
	}
	return 2;
}
