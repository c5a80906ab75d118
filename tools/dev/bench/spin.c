/*
 * spin DEPTH SECONDS: reads the time-stamp counter in a loop, DEPTH frames deep. Every gap between
 * two reads is time taken from the program. Prints their share and its own CPU time as JSON, and
 * does it again for each empty line of its input.
 */
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __x86_64__
#include <x86intrin.h>
#endif

/* Well above one turn of the loop, and well below any interrupt. */
enum { GAP_NS = 300, FRAMES_OUTSIDE = 5 };

static uint64_t gap_ticks, total_ticks;

static double seconds_on(clockid_t clock_id)
{
	struct timespec now;
	clock_gettime(clock_id, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline uint64_t ticks(void)
{
#ifdef __x86_64__
	return __rdtsc();
#else
	uint64_t value;
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(value));
	return value;
#endif
}

static double ticks_per_second(void)
{
	double start = seconds_on(CLOCK_MONOTONIC), now;
	uint64_t first = ticks();
	while ((now = seconds_on(CLOCK_MONOTONIC)) < start + 0.02)
		continue;
	return (double)(ticks() - first) / (now - start);
}

static __attribute__((noinline)) uint64_t sum_gaps(void)
{
	uint64_t sum = 0, last = ticks(), end = last + total_ticks;
	for (uint64_t now; last < end; last = now)
		if ((now = ticks()) - last > gap_ticks)
			sum += now - last;
	return sum;
}

static __attribute__((noinline)) uint64_t descend(long depth)
{
	volatile char locals[40] = {0};
	return (depth > 1 ? descend(depth - 1) : sum_gaps()) + locals[0];
}

/* The last processor, which leaves the first to interrupts and to a profiler's own process. */
static void pin(void)
{
	cpu_set_t allowed;
	sched_getaffinity(0, sizeof allowed, &allowed);
	for (int cpu = 0; CPU_COUNT(&allowed) > 1; cpu++)
		CPU_CLR(cpu, &allowed);
	sched_setaffinity(0, sizeof allowed, &allowed);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	pin();
	double rate = ticks_per_second();
	gap_ticks = (uint64_t)(rate * GAP_NS / 1e9);
	total_ticks = (uint64_t)(rate * strtod(argv[2], NULL));
	do {
		uint64_t taken = descend(strtol(argv[1], NULL, 10) - FRAMES_OUTSIDE);
		printf("{\"taken\": %f, \"cpu_seconds\": %f}\n",
		       (double)taken / (double)total_ticks, seconds_on(CLOCK_PROCESS_CPUTIME_ID));
		fflush(stdout);
	} while (getchar() == '\n');
}
