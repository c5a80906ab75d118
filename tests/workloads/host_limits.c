/* Programs that use all of a limit of theirs. */
#include "scenario.h"
#include <spawn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { THREADS = 48 };

static pthread_barrier_t all_started;

static void *work_and_rest(void *unused)
{
	work(2);
	pthread_barrier_wait(&all_started);
	pause();
	return unused;
}

static void start_small_threads(void)
{
	pthread_attr_t small;
	pthread_t thread;
	pthread_barrier_init(&all_started, NULL, THREADS + 1);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	for (int i = 0; i < THREADS; i++)
		REQUIRE(!pthread_create(&thread, &small, work_and_rest, NULL));
	pthread_barrier_wait(&all_started);
}

static long status_kb(const char *field)
{
	char line[200];
	long kb = -1;
	FILE *status = fopen("/proc/self/status", "r");
	while (fgets(line, sizeof line, status))
		if (!strncmp(line, field, strlen(field)))
			kb = strtol(line + strlen(field), NULL, 10);
	fclose(status);
	return kb;
}

/* The kernel refuses to drop locked pages. */
static bool is_locked(void *page)
{
	return madvise(page, 1, MADV_DONTNEED) && errno == EINVAL;
}

static void *new_page(void)
{
	return mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void limit_locked_memory(rlim_t bytes)
{
	REQUIRE(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){bytes, bytes}));
}

static void locks_then_starts_threads(void)
{
	void *early = new_page();
	limit_locked_memory(8 << 20);
	REQUIRE(!mlockall(MCL_CURRENT | MCL_FUTURE));
	start_small_threads();
	work(200);
	REQUIRE(is_locked(early) && is_locked(new_page()));
	REQUIRE(status_kb("VmLck:") < 7 << 10);
}

static void starts_threads_then_locks(void)
{
	void *early = new_page();
	start_small_threads();
	work(200);
	limit_locked_memory(8 << 20);
	REQUIRE(!mlockall(MCL_CURRENT));
	REQUIRE(is_locked(early) && !is_locked(new_page()));
}

static void locks_too_much(void)
{
	work(100);
	limit_locked_memory(1 << 20);
	REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) && errno == ENOMEM);
	REQUIRE(status_kb("VmLck:") == 0 && !is_locked(new_page()));
}

/* The count is the user's, in all processes, so the limit is set above what they hold. */
static void creates_timers(void)
{
	timer_t timer;
	rlim_t most = status_kb("SigQ:") + 2 * (rlim_t)THREADS;
	REQUIRE(!setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){most, most}));
	start_small_threads();
	work(200);
	for (int i = 0; i < THREADS + 8; i++)
		REQUIRE(!timer_create(CLOCK_MONOTONIC, NULL, &timer));
}

/* For a user namespace of its own, where the kernel counts only this program's tasks. */
static void allow_tasks(rlim_t count)
{
	REQUIRE(!setrlimit(RLIMIT_NPROC, &(struct rlimit){count, count}));
}

static void starts_all_threads_allowed(void)
{
	pthread_t thread;
	work(100);
	allow_tasks(1 + THREADS);
	start_small_threads();
	REQUIRE(pthread_create(&thread, NULL, work_and_rest, NULL) == EAGAIN);
}

static void starts_only_child_allowed(void)
{
	char *arguments[] = {"true", NULL};
	allow_tasks(2);
	work(50);
	pid_t child = fork();
	if (!child)
		_exit(0);
	await_success(child);
	work(300);
	REQUIRE(!posix_spawnp(&child, *arguments, NULL, NULL, arguments, environ));
	await_success(child);
}

static atomic_bool is_urgent_work_done;

static void *compete(void *unused)
{
	while (!is_urgent_work_done)
		REQUIRE(milliseconds(CLOCK_THREAD_CPUTIME_ID) < 600);
	return unused;
}

/* Its rival leaves the CPU to nothing of ordinary priority, so a wait for that would last. */
static void works_in_real_time(void)
{
	pthread_t rival;
	cpu_set_t one = {0};
	CPU_SET(sched_getcpu(), &one);
	REQUIRE(!sched_setaffinity(0, sizeof one, &one));
	REQUIRE(!sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){2}));
	REQUIRE(!pthread_create(&rival, NULL, compete, NULL));
	REQUIRE(!pthread_setschedparam(rival, SCHED_FIFO, &(struct sched_param){1}));
	work(100);
	is_urgent_work_done = true;
	REQUIRE(!pthread_join(rival, NULL));
}

SCENARIOS(SCENARIO(locks_then_starts_threads), SCENARIO(starts_threads_then_locks),
	  SCENARIO(locks_too_much), SCENARIO(creates_timers), SCENARIO(starts_all_threads_allowed),
	  SCENARIO(starts_only_child_allowed), SCENARIO(works_in_real_time))
