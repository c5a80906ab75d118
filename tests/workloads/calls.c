/*
 * Calls functions of many kinds, with arguments that a test can predict.
 *
 *   calls malloc N [SPINS]    in each of 3 threads and a child: N calls of 1001 bytes, 2N of 2002
 *   calls kinds N             N calls of each function below
 *   calls blocked N [lift]    the same with all signals blocked, behind libc's back
 *   calls plugin N LIBRARY    twice: loads it, calls it N times from 2 threads, and unloads it
 *   calls cosine N            loads libm, and calls its ifunc
 */
// build: -fno-builtin
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct wide {
	long words[4];
};

static long rounds, spins;
static volatile long sink, one = 1;
static pthread_barrier_t barrier;
static void (*plugin_work)(int);

APART static void allocate_small(void)
{
	free(malloc(1001));
}

APART static void allocate_large(void)
{
	free(malloc(2002));
}

APART static void spin(void)
{
	for (long i = 0; i < spins; i++)
		sink++;
}

APART static void *allocate(void *unused)
{
	for (long i = 0; i < rounds; i++) {
		allocate_small();
		spin();
		allocate_large();
		allocate_large();
	}
	return unused;
}

static void allocate_everywhere(void)
{
	pthread_t threads[2];
	if (!fork())
		_exit(allocate(NULL) != NULL);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, allocate, NULL);
	allocate(NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	wait(NULL);
}

APART static void hidden(int delta, unsigned char code)
{
	sink += delta + code;
}

APART struct wide many(long a, double ratio, long b, long c, long d, long e, short last)
{
	return (struct wide){{a + b, c + d, e + last, (long)ratio}};
}

APART static void cloned(long unused, long factor, long kept)
{
	(void)unused;
	sink += factor * kept;
}

static inline __attribute__((always_inline)) void vanished(long amount)
{
	sink += amount;
}

void sometimes_inlined(long amount)
{
	sink -= amount;
}

static void on_child(int number)
{
	_exit(number);
}

APART static void call_kinds(void)
{
	void (*volatile apart)(long) = sometimes_inlined;
	for (long i = 0; i < rounds; i++) {
		hidden((int)(-7 * one), (unsigned char)(200 * one));
		sink += many(one, 0.5, 2, 3, 4, 5 * one, (short)(-6 * one)).words[2];
		cloned(sink, 3, 11 * one);
		vanished(one);
		sometimes_inlined(one);
		apart(one);
		sink += memchr("haystack", 'k', (size_t)(5 + one)) != NULL;
	}
}

APART static void *call_plugin(void *unused)
{
	pthread_barrier_wait(&barrier);
	for (long i = 0; i < rounds; i++)
		plugin_work(42);
	return unused;
}

/* The thread is there before the library. */
static void use_plugin(const char *path)
{
	pthread_t thread;
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, call_plugin, NULL);
	usleep(20000);
	void *library = dlopen(path, RTLD_NOW);
	if (!library || !(plugin_work = (void (*)(int))dlsym(library, "plugin_work")))
		exit(1);
	call_plugin(NULL);
	pthread_join(thread, NULL);
	dlclose(library);
	/* Whatever is loaded next comes to another address. */
	sink += malloc(1 << 20) != NULL && dlopen("libm.so.6", RTLD_NOW);
}

static void use_cosine(void)
{
	double (*cosine)(double) = (double (*)(double))dlsym(dlopen("libm.so.6", RTLD_NOW), "cos");
	for (long i = 0; i < rounds; i++)
		sink += (long)cosine((double)i);
}

static void call_blocked(int lifts)
{
	long result = SYS_rt_sigprocmask;
#ifdef __x86_64__
	unsigned long all = ~0ul;
	register long size __asm__("r10") = sizeof all;
	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(SIG_BLOCK), "S"(&all), "d"(0), "r"(size)
			 : "rcx", "r11", "memory");
#endif
	call_kinds();
	sigset_t set;
	sigemptyset(&set);
	if (lifts && !result && !sigprocmask(SIG_SETMASK, &set, NULL))
		call_kinds();
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	rounds = atol(argv[2]);
	spins = argc > 3 ? atol(argv[3]) : 0;
	if (!strcmp(argv[1], "malloc"))
		allocate_everywhere();
	signal(SIGCHLD, on_child);
	if (!strcmp(argv[1], "kinds"))
		call_kinds();
	if (!strcmp(argv[1], "blocked"))
		call_blocked(argc > 3);
	for (int i = 0; i < 2 && !strcmp(argv[1], "plugin"); i++)
		use_plugin(argv[3]);
	if (!strcmp(argv[1], "cosine"))
		use_cosine();
	/* No child of the recorder's may show. */
	return waitpid(-1, NULL, WNOHANG | __WALL) != -1;
}
