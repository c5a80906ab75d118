/*
 * Sleeps, waits for a lock, reads from a pipe and computes, and prints the wall seconds that each
 * took as JSON. Fails if a wait is cut short.
 *
 *   waits [ROUNDS [MILLISECONDS]]
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t wanted, held;
static int rounds = 2, pipe_ends[2];
static double unit = 0.12, holder_seconds;

static double seconds(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void check(int condition)
{
	if (!condition)
		abort();
}

static inline void rest(double time)
{
	long ns = (long)(time * 1e9);
	check(!nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL));
}

KEEP static void take_nap(void)
{
	rest(3 * unit);
}

/* It seldom asks for its CPU clock, for the reason that scenario.h gives. */
KEEP static void compute(void)
{
	const double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 4 * unit;
	for (double left; (left = end - seconds(CLOCK_THREAD_CPUTIME_ID)) > 0;)
		for (double until = seconds(CLOCK_MONOTONIC) + left;
		     seconds(CLOCK_MONOTONIC) < until;)
			for (volatile int i = 0; i < 20000; i++) {
			}
}

KEEP static void take_lock(void)
{
	check(!pthread_mutex_lock(&mutex));
	check(!pthread_mutex_unlock(&mutex));
}

KEEP static void read_pipe(void)
{
	char byte;
	check(read(pipe_ends[0], &byte, 1) == 1);
}

KEEP static void *hold(void *unused)
{
	double start = seconds(CLOCK_MONOTONIC);
	pthread_setname_np(pthread_self(), "holder");
	for (int i = 0; i < rounds; i++) {
		check(!sem_wait(&wanted) && !pthread_mutex_lock(&mutex) && !sem_post(&held));
		rest(4 * unit);
		pthread_mutex_unlock(&mutex);
		rest(3 * unit);
		check(write(pipe_ends[1], "", 1) == 1);
	}
	holder_seconds = seconds(CLOCK_MONOTONIC) - start;
	return unused;
}

KEEP static void timed(void (*step)(void), double *total)
{
	double start = seconds(CLOCK_MONOTONIC);
	step();
	*total += seconds(CLOCK_MONOTONIC) - start;
}

int main(int argc, char **argv)
{
	double start = seconds(CLOCK_MONOTONIC), napped = 0, computed = 0, locked = 0, piped = 0;
	pthread_t holder;
	if (argc > 1)
		rounds = atoi(argv[1]);
	if (argc > 2)
		unit = atof(argv[2]) / 1000;
	check(!pipe(pipe_ends) && !sem_init(&wanted, 0, 0) && !sem_init(&held, 0, 0));
	check(!pthread_create(&holder, NULL, hold, NULL));
	for (int i = 0; i < rounds; i++) {
		timed(take_nap, &napped);
		timed(compute, &computed);
		check(!sem_post(&wanted) && !sem_wait(&held));
		timed(take_lock, &locked);
		timed(read_pipe, &piped);
	}
	check(!pthread_join(holder, NULL));
	printf("{\"take_nap\": %f, \"compute\": %f, \"take_lock\": %f, \"read_pipe\": %f, "
	       "\"hold\": %f, \"main\": %f, \"cpu\": %f}\n",
	       napped, computed, locked, piped, holder_seconds, seconds(CLOCK_MONOTONIC) - start,
	       seconds(CLOCK_THREAD_CPUTIME_ID));
}
