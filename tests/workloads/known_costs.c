/* Programs whose profile is known beforehand. */
#include "scenario.h"
#include <fcntl.h>
#include <sys/mman.h>

#define FOR_MS(ms)                                                                                 \
	for (double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + (ms);                            \
	     milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;)

/* These ask for their CPU clock all the time, which on a busy machine hides them from most ticks.
 */
FRAME static void half(void)
{
	FOR_MS(12.5) count_to(300000);
}

FRAME static void three_tenths(void)
{
	FOR_MS(7.5) count_to(300000);
}

FRAME static void fifth(void)
{
	FOR_MS(5) count_to(300000);
}

static void split(void)
{
	for (int i = 0; i < 100; i++) {
		half();
		three_tenths();
		fifth();
	}
}

FRAME static void reads(void)
{
	static char buffer[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);
	FOR_MS(400) REQUIRE(read(fd, buffer, sizeof buffer) == sizeof buffer);
}

FRAME static void raw_calls(void)
{
	static char buffer[1 << 16];
	FOR_MS(400) REQUIRE(syscall(SYS_getrandom, buffer, sizeof buffer, 0) == sizeof buffer);
}

FRAME static void faults(void)
{
	enum { SIZE = 1 << 20 };
	volatile char *area =
		mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	FOR_MS(400)
	{
		for (size_t at = 0; at < SIZE; at += 4096)
			area[at] = 1;
		madvise((void *)area, SIZE, MADV_DONTNEED);
	}
}

static void in_the_kernel(void)
{
	reads();
	raw_calls();
	faults();
	work(400);
}

/* Each phase lasts this long by the wall clock. */
#define PHASE(name)                                                                                \
	FRAME static void name(double until)                                                       \
	{                                                                                          \
		while (milliseconds(CLOCK_MONOTONIC) < until)                                      \
			work(0.5);                                                                 \
	}

PHASE(early)
PHASE(middle)
PHASE(late)

static void phases(void)
{
	double start = milliseconds(CLOCK_MONOTONIC);
	early(start + 400);
	middle(start + 1600);
	late(start + 2000);
}

FRAME static void first(void)
{
	work(900);
}

FRAME static void last(void)
{
	work(100);
}

static void first_then_last(void)
{
	first();
	last();
}

/* Even the tick's samples fill a page of the log. */
static void long_then_last(void)
{
	work(2400);
	last();
}

static void *renamed(void *name)
{
	work(50);
	pthread_setname_np(pthread_self(), name);
	work(150);
	return NULL;
}

static void names_thread(void)
{
	in_thread(renamed, "indexer");
}

static void naps_then_works(void)
{
	FOR_MS(100) usleep(1);
	work(600);
}

/* Preempts whatever shares its processor thousands of times a second. */
static void naps_for_ever(void)
{
	for (;;)
		usleep(1);
}

SCENARIOS(SCENARIO(naps_then_works), SCENARIO(naps_for_ever), SCENARIO(split),
	  SCENARIO(in_the_kernel), SCENARIO(phases), SCENARIO(first_then_last),
	  SCENARIO(long_then_last), SCENARIO(names_thread))
