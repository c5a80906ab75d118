/*
 * Programs to record from outside. Each scenario prints "ready", and then waits for a file named
 * go.
 *
 *   outside split MS        two threads: one computes for MS, the other reads /dev/zero for MS
 *   outside crowd N MS      N threads, which exist before "ready", compute for MS each
 *   outside churn N US      N threads in turn compute for US microseconds each
 *   outside briefs HOW N US N threads or forks spend US in early and US in late: in turn, or
 *                           with HOW as pool, in threads that all exist before "ready"
 *   outside family MS       an old child, a new child, and an exec by a second thread: MS each
 *   outside chain N US      computes for US microseconds and executes itself, N times over
 *   outside deep KB MS      computes below KB of stack
 *   outside paced US MS     in each US of CPU time, three quarters go to early and one to late
 *   outside sleeper         fails if a signal or a stop cuts a sleep short; ends at the file end
 *   outside plugins A B MS  computes in library A, unloads it, and computes in B
 *   outside burst KB MS N   computes for N ms, and then for MS below KB of stack
 *   outside generated MS    computes below a copy of a function, which its perf map names
 */
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static char **arguments;
static volatile uint64_t sink;
static pthread_barrier_t barrier;

static double argument(int index)
{
	return strtod(arguments[index], NULL);
}

static double milliseconds(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

FRAME static void compute(double ms)
{
	for (double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + ms;
	     milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 30000; i++)
			sink += i;
}

static void await_go(void)
{
	puts("ready");
	fflush(stdout);
	while (access("go", F_OK))
		usleep(5000);
}

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 << 10);
	if (pthread_create(&thread, &attributes, function, NULL))
		abort();
	return thread;
}

FRAME static void *computer(void *unused)
{
	prctl(PR_SET_NAME, "computer", 0, 0, 0);
	pthread_barrier_wait(&barrier);
	compute(argument(0));
	return unused;
}

FRAME static void *reader(void *unused)
{
	static char buffer[1 << 20];
	prctl(PR_SET_NAME, "reader", 0, 0, 0);
	int fd = open("/dev/zero", O_RDONLY);
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < argument(0))
		sink += read(fd, buffer, sizeof buffer);
	return unused;
}

static void split(void)
{
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_t old = start(computer);
	await_go();
	pthread_barrier_wait(&barrier);
	pthread_join(start(reader), NULL);
	pthread_join(old, NULL);
}

FRAME static void *member(void *unused)
{
	pthread_barrier_wait(&barrier);
	compute(argument(1));
	return unused;
}

static void run_crowd(unsigned count, void *(*function)(void *))
{
	pthread_t *threads = calloc(count, sizeof *threads);
	pthread_barrier_init(&barrier, NULL, count + 1);
	for (unsigned i = 0; i < count; i++)
		threads[i] = start(function);
	await_go();
	pthread_barrier_wait(&barrier);
	for (unsigned i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void crowd(void)
{
	run_crowd((unsigned)argument(0), member);
}

FRAME static void *brief(void *unused)
{
	compute(argument(1) / 1000);
	return unused;
}

static void churn(void)
{
	await_go();
	for (int i = 0; i < argument(0); i++)
		pthread_join(start(brief), NULL);
}

FRAME static void old_child(void)
{
	await_go();
	compute(argument(0));
}

FRAME static void new_child(void)
{
	compute(argument(0));
}

FRAME static void after_exec(void)
{
	compute(argument(0));
}

static void *execute(void *unused)
{
	execl(arguments[-2], arguments[-2], "after_exec", arguments[0], NULL);
	return unused;
}

static void family(void)
{
	void (*children[])(void) = {old_child, new_child};
	for (int i = 0; i < 2; i++) {
		if (!fork()) {
			children[i]();
			exit(0);
		}
		wait(NULL);
	}
	pthread_join(start(execute), NULL);
}

static void chain(void)
{
	char left[16];
	await_go();
	compute(argument(1) / 1000);
	snprintf(left, sizeof left, "%.0f", argument(0) - 1);
	if (argument(0) > 0)
		execl(arguments[-2], arguments[-2], "chain", left, arguments[1], NULL);
	printf("%f\n", milliseconds(CLOCK_PROCESS_CPUTIME_ID) / 1000);
}

FRAME static void deep(void)
{
	await_go();
	size_t size = (size_t)argument(0) << 10;
	sink += (uintptr_t)memset(alloca(size), 0, size);
	compute(argument(1));
}

FRAME static void burst(void)
{
	await_go();
	compute(argument(2));
	deep();
}

/* The monotonic clock needs no system call, and while the thread runs it keeps pace. */
static void spin_for(double ms)
{
	double left = ms;
	for (double before = milliseconds(CLOCK_MONOTONIC), now; left > 0; before = now) {
		now = milliseconds(CLOCK_MONOTONIC);
		left -= now - before < 0.2 ? now - before : 0;
	}
}

FRAME static void early(double ms)
{
	spin_for(ms);
}

FRAME static void late(double ms)
{
	spin_for(ms);
}

static void paced(void)
{
	await_go();
	double period = argument(0) / 1000, due = milliseconds(CLOCK_THREAD_CPUTIME_ID);
	for (double end = due + argument(1); due < end;) {
		early(0.75 * period);
		late((due += period) - milliseconds(CLOCK_THREAD_CPUTIME_ID));
	}
}

static void *two_phases(void *unused)
{
	early(argument(2) / 1000);
	late(argument(2) / 1000);
	return unused;
}

static void *pooled(void *unused)
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	pthread_barrier_wait(&barrier);
	pthread_mutex_lock(&turn);
	usleep(200);
	two_phases(NULL);
	pthread_mutex_unlock(&turn);
	return unused;
}

static void briefs(void)
{
	if (!strcmp(arguments[0], "pool")) {
		run_crowd((unsigned)argument(1), pooled);
		return;
	}
	await_go();
	for (int i = 0; i < argument(1); i++) {
		if (!strcmp(arguments[0], "threads"))
			pthread_join(start(two_phases), NULL);
		else if (fork())
			wait(NULL);
		else
			_exit(!!two_phases(NULL));
	}
}

static void leave(int number)
{
	_exit(number);
}

static void sleeper(void)
{
	for (int number = 1; number < NSIG; number++)
		signal(number, leave);
	await_go();
	while (access("end", F_OK)) {
		compute(2);
		if (usleep(500))
			exit(1);
	}
}

static void plugins(void)
{
	await_go();
	for (int i = 0; i < 2; i++) {
		void *library = dlopen(arguments[i], RTLD_NOW);
		void (*work)(void) = (void (*)(void))dlsym(library, "work");
		for (double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + argument(2);
		     milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
			work();
		dlclose(library);
	}
}

/* Makes a frame, and calls its first integer argument. */
#ifdef __x86_64__
static const uint8_t relay[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#else
static const uint32_t relay[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#endif

FRAME static void generated(void)
{
	char path[32], *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(code, relay, sizeof relay);
	__builtin___clear_cache(code, code + sizeof relay);
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	fprintf(map, "%lx %zx made_at_run_time\n", (unsigned long)code, sizeof relay);
	fclose(map);
	await_go();
	((void (*)(void (*)(double), double))code)(compute, argument(0));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {{"split", split},	   {"crowd", crowd},	 {"churn", churn},
			 {"family", family},	   {"deep", deep},	 {"paced", paced},
			 {"sleeper", sleeper},	   {"plugins", plugins}, {"after_exec", after_exec},
			 {"generated", generated}, {"burst", burst},	 {"chain", chain},
			 {"briefs", briefs}};
	arguments = argv + 2;
	for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
		if (!strcmp(argv[1], scenarios[i].name)) {
			scenarios[i].run();
			return 0;
		}
	}
	return 2;
}
