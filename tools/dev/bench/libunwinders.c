/*
 * Linked with the recorder's objects and preloaded into a real program, this stops it on a timer
 * and walks each stack with both unwinders, once and then again. It ends by printing, as JSON,
 * medians and means of the second half of the run, when their caches of rules have filled.
 */
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

#include "self/own_target.h"

enum { MAX_STOPS = 8192, HANDLER_FRAMES = 2, REPEATS = 32 };
enum { PSAMP_FIRST, PSAMP_AGAIN, LIBUNWIND_FIRST, LIBUNWIND_AGAIN, FRAMES, FIGURES };

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*)
extern void *__libc_stack_end __attribute__((visibility("default")));

static long figures[FIGURES][MAX_STOPS];
static size_t stops, equal_depths;

static long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static long walk_with_psamp(const ucontext_t *context)
{
	static struct stack stack;
	static struct stack_bounds bounds;
	bounds.top = (uint64_t)__libc_stack_end;
	unwind_interrupted(&own_target, context, &bounds, &stack);
	return (long)stack.depth;
}

/* A periodic timer could be due again before the handler ends, and would hold the program still. */
static void stop_again_in(long microseconds)
{
	setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
}

static void on_timer(int signal_number, siginfo_t *signal_info, void *context)
{
	(void)signal_number, (void)signal_info;
	static void *frames[LOG_MAX_DEPTH];
	long ours = 0, theirs = 0;
	if (stops == MAX_STOPS)
		return;
	now_ns();
	/* They take turns at going first, and so at finding the stack out of the cache. */
	for (size_t turn = 0; turn < 4; turn++) {
		size_t figure = (turn + 2 * stops) % 4;
		long repeats = figure == PSAMP_AGAIN || figure == LIBUNWIND_AGAIN ? REPEATS : 1;
		long before = now_ns(), begin = now_ns();
		for (long i = 0; i < repeats; i++)
			if (figure < LIBUNWIND_FIRST)
				ours = walk_with_psamp(context);
			else
				theirs = unw_backtrace(frames, LOG_MAX_DEPTH) - HANDLER_FRAMES;
		/* Less the time that reading the clock takes. */
		figures[figure][stops] = (now_ns() - begin - (begin - before)) / repeats;
	}
	equal_depths += ours == theirs;
	figures[FRAMES][stops++] = ours;
	stop_again_in(1000);
}

static int ascending(const void *left, const void *right)
{
	return (int)(*(const long *)left - *(const long *)right);
}

/* After the recorder's own constructor has run, the first signal finds it ready. */
__attribute__((constructor)) static void start(void)
{
	struct sigaction action = {.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART};
	sigaction(SIGALRM, &action, NULL);
	stop_again_in(50000);
}

__attribute__((destructor)) static void finish(void)
{
	static const char *const names[] = {"psamp first", "psamp again", "libunwind first",
					    "libunwind again", "frames"};
	signal(SIGALRM, SIG_IGN);
	fprintf(stderr, "{\"equal\": %f", (double)equal_depths / (double)stops);
	for (size_t i = 0; i < FIGURES; i++) {
		long *late = figures[i] + stops / 2;
		long sum = 0;
		for (size_t stop = 0; stop < stops / 2; stop++)
			sum += late[stop];
		fprintf(stderr, ", \"%s mean\": %f", names[i], 2 * (double)sum / (double)stops);
		qsort(late, stops / 2, sizeof *late, ascending);
		fprintf(stderr, ", \"%s\": %ld", names[i], late[stops / 4]);
	}
	fputs("}\n", stderr);
}
