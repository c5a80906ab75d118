/*
 * The program that version1/ was recorded from: once with the events cpu, page-faults and
 * alloc, then with wall into a rotating log. Those files stay as they are for ever.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/psamp.h"

static volatile unsigned long sink;
static void *volatile kept;

static __attribute__((noinline)) void compute(unsigned long rounds)
{
	while (rounds--)
		sink += rounds;
}

static __attribute__((noinline)) void allocate(void)
{
	for (int i = 0; i < 4; i++) {
		free(kept);
		kept = memset(malloc(1 << 18), 1, 1 << 18);
	}
}

static __attribute__((noinline)) void call_kernel(void)
{
	for (int i = 0; i < 200000; i++)
		sink += (unsigned long)getppid();
}

static void *helper(void *unused)
{
	psamp_label("helping");
	compute(30000000);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	pthread_create(&thread, NULL, helper, argv);
	allocate();
	call_kernel();
	pthread_join(thread, NULL);
	compute(argc > 1 ? 1000000000 : 60000000);
	if (!fork()) {
		compute(30000000);
		_exit(0);
	}
	usleep(20000);
	return wait(NULL) < 0;
}
