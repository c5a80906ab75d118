/* What takes more care on musl than on glibc. */
#include "scenario.h"
#include <aio.h>
#include <limits.h>
#include <malloc.h>
#include <semaphore.h>
#include <stdatomic.h>

static sem_t expired;

FRAME static void notified(union sigval unused)
{
	(void)unused;
	work(30);
	sem_post(&expired);
}

/* musl makes every call in one thread, which waits for signal 32 in between. */
FRAME static void counts_expiries(void)
{
	struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified};
	timer_t timer;
	REQUIRE(!sem_init(&expired, 0, 0) && !timer_create(CLOCK_MONOTONIC, &event, &timer));
	for (int i = 0; i < 8; i++) {
		REQUIRE(!timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000}},
				       NULL));
		REQUIRE(!sem_wait(&expired));
		work(10);
	}
	usleep(50000);
	REQUIRE(sem_trywait(&expired) && !timer_delete(timer));
}

FRAME static void fills_mask_by_hand(void)
{
	sigset_t all;
	memset(&all, 0xff, sizeof all);
	REQUIRE(!sigprocmask(SIG_BLOCK, &all, NULL));
	work(100);
	REQUIRE(!pthread_sigmask(SIG_SETMASK, &all, NULL));
	work(100);
}

/* musl cancels the thread that waits for the pipe. */
FRAME static void cancels_io(void)
{
	static char byte;
	static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1};
	int ends[2];
	REQUIRE(!pipe(ends));
	request.aio_fildes = ends[0];
	request.aio_sigevent.sigev_notify = SIGEV_NONE;
	REQUIRE(!aio_read(&request) && aio_cancel(ends[0], &request) >= 0);
	work(200);
}

FRAME static void *fills_stack(void *unused)
{
	volatile char buffer[1024];
	buffer[0] = 0;
	work(15 + buffer[0]);
	return unused;
}

/* On musl that is 2 KB, less than a signal frame. */
FRAME static void smallest_stacks(void)
{
	pthread_t thread;
	pthread_attr_t attributes;
	REQUIRE(!pthread_attr_init(&attributes) &&
		!pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN));
	for (int i = 0; i < 20; i++)
		REQUIRE(!pthread_create(&thread, &attributes, fills_stack, NULL) &&
			!pthread_join(thread, NULL));
}

static atomic_bool has_worked;

FRAME static void *works_meanwhile(void *unused)
{
	work(200);
	has_worked = true;
	return unused;
}

/* libc has each thread make the call, in a handler. */
FRAME static void sets_ids(void)
{
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, works_meanwhile, NULL));
	while (!has_worked)
		REQUIRE(!setgid(getgid()) && !usleep(2000));
	REQUIRE(!pthread_join(thread, NULL));
}

static bool has_work_left;

FRAME __attribute__((destructor)) static void in_destructor(void)
{
	if (has_work_left)
		work(200);
}

FRAME static void ends_late(void)
{
	has_work_left = true;
}

FRAME static int compare(const void *a, const void *b)
{
	count_to(2000);
	return *(const int *)a - *(const int *)b;
}

/* libc's frames lie close to the top of the stack here, where its start-up code has its own. */
FRAME static void *sorts(void *unused)
{
	for (double until = milliseconds(CLOCK_THREAD_CPUTIME_ID) + 150;
	     milliseconds(CLOCK_THREAD_CPUTIME_ID) < until;) {
		static int numbers[64];
		qsort(numbers, 64, sizeof *numbers, compare);
		REQUIRE(bsearch(numbers, numbers, 64, sizeof *numbers, compare));
	}
	return unused;
}

FRAME static void is_called_back(void)
{
	sorts(NULL);
	in_thread(sorts, NULL);
}

FRAME static void formats(void)
{
	char text[256];
	for (double until = milliseconds(CLOCK_THREAD_CPUTIME_ID) + 300;
	     milliseconds(CLOCK_THREAD_CPUTIME_ID) < until;)
		for (int i = 0; i < 200; i++) {
			snprintf(text, sizeof text, "%f %d %s", until / (i + 1), i, "text");
			char *volatile copy = strdup(text);
			REQUIRE(strtod(copy, NULL) > 0);
			free(copy);
		}
}

static void *volatile block;

#define ALLOCATES(name, call)                                                                      \
	FRAME static void by_##name(void)                                                          \
	{                                                                                          \
		call;                                                                              \
		REQUIRE(block);                                                                    \
		free(block);                                                                       \
	}

ALLOCATES(malloc, block = malloc(4096))
ALLOCATES(calloc, block = calloc(64, 64))
ALLOCATES(realloc, block = realloc(malloc(1024), 3072))
ALLOCATES(memalign, block = memalign(64, 4096))
ALLOCATES(valloc, block = valloc(4096))
ALLOCATES(aligned_alloc, block = aligned_alloc(64, 4096))
ALLOCATES(posix_memalign, REQUIRE(!posix_memalign((void **)&block, 64, 4096)))

FRAME static void allocates(void)
{
	by_malloc();
	by_calloc();
	by_realloc();
	by_memalign();
	by_valloc();
	by_aligned_alloc();
	by_posix_memalign();
}

SCENARIOS(SCENARIO(counts_expiries), SCENARIO(fills_mask_by_hand), SCENARIO(cancels_io),
	  SCENARIO(smallest_stacks), SCENARIO(sets_ids), SCENARIO(ends_late),
	  SCENARIO(is_called_back), SCENARIO(formats), SCENARIO(allocates))
