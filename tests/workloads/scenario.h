/*
 * For workloads that hold several scenarios, chosen by the first argument. A scenario checks its
 * own behaviour, and the program prints "ok" if it comes through.
 */
#pragma once
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define REQUIRE(condition)                                                                         \
	((condition) ? (void)0                                                                     \
		     : (dprintf(2, "line %d: not %s (errno %d)\n", __LINE__, #condition, errno),   \
			_exit(90)))

struct scenario {
	const char *name;
	void (*run)(void);
};

#define SCENARIO(function)                                                                         \
	{                                                                                          \
#function, function                                                                \
	}

__attribute__((unused)) static char **scenario_arguments;

static inline double milliseconds(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return 1e3 * (double)now.tv_sec + (double)now.tv_nsec / 1e6;
}

__attribute__((always_inline)) static inline void count_to(long limit)
{
	for (long i = 0; i < limit; i++)
		__asm__ volatile("");
}

/*
 * Uses this much of the thread's CPU time in the calling function. It seldom asks for that clock:
 * a busy scheduler takes each such call as a chance to preempt, which hides the thread from the
 * tick.
 */
__attribute__((always_inline)) static inline void compute_ms(double ms)
{
	const double until = milliseconds(CLOCK_THREAD_CPUTIME_ID) + ms;
	do {
		const double earliest = milliseconds(CLOCK_MONOTONIC) + ms;
		do
			count_to(300000);
		while (milliseconds(CLOCK_MONOTONIC) < earliest);
	} while ((ms = until - milliseconds(CLOCK_THREAD_CPUTIME_ID)) > 0);
}

/* What most tests look for in the profile. */
FRAME __attribute__((unused)) static void work(double ms)
{
	compute_ms(ms);
}

static inline void await_success(pid_t child)
{
	int status;
	REQUIRE(child > 0 && waitpid(child, &status, __WALL) == child && status == 0);
}

static inline void in_thread(void *(*routine)(void *), void *argument)
{
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, routine, argument) && !pthread_join(thread, NULL));
}

static inline void report_ok(void)
{
	REQUIRE(write(1, "ok\n", 3) == 3);
}

#define SCENARIOS(...)                                                                             \
	int main(int argc, char **argv)                                                            \
	{                                                                                          \
		static const struct scenario all[] = {__VA_ARGS__};                                \
		scenario_arguments = argv;                                                         \
		for (size_t i = 0; argc > 1 && i < sizeof all / sizeof *all; i++)                  \
			if (!strcmp(argv[1], all[i].name)) {                                       \
				all[i].run();                                                      \
				report_ok();                                                       \
				return 0;                                                          \
			}                                                                          \
		return 91;                                                                         \
	}
