/*
 * usage: recycler WORKERS AT_ONCE WORK_MS exit|kill|exec|nobody
 *
 * Forks workers whose logs grow quickly, and which end in that way. With "nobody" they become
 * that user first. Prints the CPU seconds of all.
 */
#include <sys/resource.h>

#include "scenario.h"

FRAME static void wander(int depth)
{
	if (!depth) {
		count_to(50000);
	} else if (rand() & 1) {
		wander(depth - 1);
		__asm__ volatile("nop");
	} else {
		wander(depth - 1);
		__asm__ volatile("nop; nop");
	}
}

FRAME static void serve(double ms, const char *ending)
{
	REQUIRE(strcmp(ending, "nobody") != 0 || !setuid(65534));
	srand(getpid());
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < ms)
		wander(400);
	if (ms > 100)
		work(20);
	if (!strcmp(ending, "kill"))
		raise(SIGKILL);
	if (!strcmp(ending, "exec"))
		execlp("true", "true", NULL);
	exit(0);
}

static double seconds_of(int who)
{
	struct rusage usage;
	getrusage(who, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 5);
	for (long i = 0; i < strtol(argv[1], NULL, 10); i++) {
		if (i >= strtol(argv[2], NULL, 10))
			REQUIRE(wait(NULL) > 0);
		if (!fork())
			serve(strtod(argv[3], NULL), argv[4]);
	}
	while (wait(NULL) > 0) {
	}
	printf("%f\n", seconds_of(RUSAGE_SELF) + seconds_of(RUSAGE_CHILDREN));
	return 0;
}
