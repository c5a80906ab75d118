/*
 * usage: regions label|window ROUNDS INSIDE_US OUTSIDE_US [THREADS]
 *        regions text LABEL
 *
 * Each round spends thread CPU time in inside() and in outside(). Either both have a label of their
 * name, or only inside() is recorded. With THREADS, that many others spin in bystander(), and after
 * the first inside() in late_bystander(). Prints what the calls of psamp.h returned, and the
 * seconds in inside(). Valid as C and as C++.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "abi/psamp.h"

static volatile unsigned long sink;

static double cpu_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* Lengths vary, so that rounds cannot keep step with the samples. Returns the time taken. */
#define BURNER(name, factor)                                                                       \
	__attribute__((noinline)) static double name(double mean_us)                               \
	{                                                                                          \
		double start = cpu_us(), length = mean_us * (0.8 + 0.4 * drand48());               \
		while (cpu_us() < start + length)                                                  \
			for (int i = 0; i < 10000; i++)                                            \
				sink = sink * (factor) + i;                                        \
		return cpu_us() - start;                                                           \
	}

BURNER(inside, 1000003)
BURNER(outside, 2000003)

static volatile int is_late;

__attribute__((noinline)) static void late_bystander(void)
{
	while (is_late) {
	}
}

static void *bystander(void *unused)
{
	while (!is_late) {
	}
	late_bystander();
	return unused;
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "text"))
		return !psamp_label(argv[2]) || inside(200000) < 0;
	if (argc < 5)
		return 2;
	pthread_t thread;
	for (long count = argc > 5 ? strtol(argv[5], NULL, 10) : 0; count > 0; count--)
		pthread_create(&thread, NULL, bystander, NULL);
	int labels = !strcmp(argv[1], "label"), answer = 1;
	double inside_us = 0;
	for (long rounds = strtol(argv[2], NULL, 10); rounds > 0; rounds--) {
		char label[] = "inside";
		errno = EDOM;
		answer &= labels ? psamp_label(label) : psamp_start();
		if (errno != EDOM)
			return 3;
		label[0] = 0;
		inside_us += inside(strtod(argv[3], NULL));
		answer &= labels ? psamp_label("outside") : psamp_stop();
		is_late = 1;
		outside(strtod(argv[4], NULL));
	}
	answer &= psamp_label(NULL);
	printf("%d %f\n", answer, inside_us / 1e6);
	return 0;
}
