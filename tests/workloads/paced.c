/*
 * Programs that sleep and wake, as services do. Each prints what its three steps cost by its own
 * CPU clock to the file steps.json.
 */
#include "scenario.h"
#include <fcntl.h>
#include <stdint.h>

static double step_ms[3];

static void spend(int step, double ms)
{
	double start = milliseconds(CLOCK_THREAD_CPUTIME_ID),
	       until = milliseconds(CLOCK_MONOTONIC) + ms;
	while (milliseconds(CLOCK_MONOTONIC) < until)
		count_to(2000);
	step_ms[step] += milliseconds(CLOCK_THREAD_CPUTIME_ID) - start;
}

#define STEP(name, number)                                                                         \
	FRAME static void name(double ms)                                                          \
	{                                                                                          \
		spend(number, ms);                                                                 \
	}

STEP(receive, 0)
STEP(transform, 1)
STEP(send_on, 2)

FRAME static void copy_in_kernel(double ms)
{
	static char buffer[64 << 10];
	static int zeros;
	zeros = zeros ?: open("/dev/zero", O_RDONLY);
	double start = milliseconds(CLOCK_THREAD_CPUTIME_ID),
	       until = milliseconds(CLOCK_MONOTONIC) + ms;
	while (milliseconds(CLOCK_MONOTONIC) < until)
		REQUIRE(read(zeros, buffer, sizeof buffer) > 0);
	step_ms[1] += milliseconds(CLOCK_THREAD_CPUTIME_ID) - start;
}

static long tick_ns(void)
{
	struct timespec resolution;
	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	return resolution.tv_nsec;
}

static void sleep_until(long ns)
{
	struct timespec until = {ns / 1000000000, ns % 1000000000};
	REQUIRE(!clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL));
}

static void write_steps(void)
{
	FILE *file = fopen("steps.json", "w");
	fprintf(file, "[%f, %f, %f]\n", step_ms[0] / 1e3, step_ms[1] / 1e3, step_ms[2] / 1e3);
	REQUIRE(!fclose(file));
}

static bool rounds_vary;

/* Works for 60% of each round, until it has used 3 s. A round begins just after a tick. */
static void run_rounds(long round_ns, bool is_paced, void (*middle)(double))
{
	unsigned seed = 1;
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < 3000) {
		long now_ns = (long)(1e6 * milliseconds(CLOCK_MONOTONIC));
		sleep_until(is_paced ? (now_ns / round_ns + 1) * round_ns + 50000
				     : now_ns + rand_r(&seed) % round_ns);
		double ms = 0.2 * (double)round_ns / 1e6;
		if (rounds_vary)
			ms *= 2.0 * rand_r(&seed) / RAND_MAX;
		receive(ms);
		middle(ms);
		send_on(ms);
	}
	write_steps();
}

static void between_ticks(void)
{
	run_rounds(tick_ns(), true, transform);
}

static void every_millisecond(void)
{
	run_rounds(1000000, true, transform);
}

static void every_other_tick(void)
{
	run_rounds(2 * tick_ns(), true, transform);
}

static void in_kernel_between_ticks(void)
{
	run_rounds(tick_ns(), true, copy_in_kernel);
}

static void at_random(void)
{
	run_rounds(2000000, false, transform);
}

static void at_random_for_any_time(void)
{
	rounds_vary = true;
	run_rounds(4 * tick_ns(), false, transform);
}

enum { POOL_THREADS = 200, POOL_ROUNDS = 10 };

/* It uses three ticks in all. */
static void *serve_lightly(void *argument)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	unsigned seed = (uintptr_t)argument;
	for (int i = 0; i < POOL_ROUNDS; i++) {
		usleep(rand_r(&seed) % (300 * tick_ns() / 1000));
		pthread_mutex_lock(&lock);
		transform(0.3 * (double)tick_ns() / 1e6);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

static void pool_beside_one(void)
{
	pthread_t threads[POOL_THREADS];
	for (uintptr_t i = 0; i < POOL_THREADS; i++)
		REQUIRE(!pthread_create(&threads[i], NULL, serve_lightly, (void *)i));
	for (int i = 0; i < POOL_THREADS; i++)
		REQUIRE(!pthread_join(threads[i], NULL));
	receive(step_ms[1]);
	write_steps();
}

SCENARIOS(SCENARIO(between_ticks), SCENARIO(every_millisecond), SCENARIO(every_other_tick),
	  SCENARIO(in_kernel_between_ticks), SCENARIO(at_random), SCENARIO(at_random_for_any_time),
	  SCENARIO(pool_beside_one))
