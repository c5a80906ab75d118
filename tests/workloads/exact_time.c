/*
 * usage: exact_time ROUNDS HOT_MS WARM_MS COOL_MS
 *
 * Each round spends these amounts of thread CPU time in three functions, however fast the machine.
 */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static double cpu_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static volatile uint64_t sink;

/* The constants differ so that each function's code is its own. */
#define BURNER(name, factor)                                                                       \
	__attribute__((noipa)) static void name(double until_ms)                                   \
	{                                                                                          \
		while (cpu_ms() < until_ms)                                                        \
			for (int i = 0; i < 100000; i++)                                           \
				sink = sink * (factor) + i;                                        \
	}

#ifndef HOT_FACTOR
#define HOT_FACTOR 1000003
#endif

BURNER(hot, HOT_FACTOR)
BURNER(warm, 2000003)
BURNER(cool, 3000017)

int main(int argc, char **argv)
{
	if (argc != 5)
		return 2;
	double until_ms = cpu_ms();
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		hot(until_ms += strtod(argv[2], NULL));
		warm(until_ms += strtod(argv[3], NULL));
		cool(until_ms += strtod(argv[4], NULL));
	}
	return 0;
}
