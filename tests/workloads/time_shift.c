/*
 * time_shift HOW SECONDS MS: computes for MS in before, and then for MS in after, in a new time
 * namespace that is SECONDS ahead. HOW says how it gets there: by fork, or by setns.
 */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

enum { NEW_TIME_NAMESPACE = 0x80 };

static double cpu_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

FRAME static void compute(double ms)
{
	for (double end = cpu_ms() + ms; cpu_ms() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

FRAME static void before(double ms)
{
	compute(ms);
}

FRAME static void after(double ms)
{
	compute(ms);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	double ms = strtod(argv[3], NULL);
	before(ms);
	if (unshare(NEW_TIME_NAMESPACE) ||
	    dprintf(open("/proc/self/timens_offsets", O_WRONLY), "monotonic %s 0", argv[2]) < 0)
		return 1;
	if (!strcmp(argv[1], "setns")) {
		if (setns(open("/proc/self/ns/time_for_children", O_RDONLY), 0))
			return 1;
	} else if (fork()) {
		return wait(NULL) < 0;
	}
	after(ms);
}
