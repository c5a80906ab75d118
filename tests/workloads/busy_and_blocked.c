/*
 * For half a second, threads of two processes compute, allocate, touch pages and sleep, each in its
 * own rhythm. One thread is blocked throughout, and the first process execs on the way.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 24, SLOTS = 7 };

static __attribute__((noipa)) void compute(unsigned long turns)
{
	for (volatile unsigned long i = 0; i < turns; i++)
		;
}

static __attribute__((noipa)) void *fill(size_t size)
{
	void *block = malloc(size);
	return block ? memset(block, 1, size) : NULL;
}

/* Leaks what its slots hold at the end. */
static void *churn(void *name)
{
	static __thread void *slots[SLOTS];
	unsigned seed = (unsigned)strlen(name);
	pthread_setname_np(pthread_self(), name);
	for (int round = 0; round < ROUNDS; round++) {
		void **slot = &slots[rand_r(&seed) % SLOTS];
		free(*slot);
		*slot = fill((size_t)rand_r(&seed) % (2 << 20));
		compute((unsigned long)rand_r(&seed) % 3000000);
		usleep((useconds_t)rand_r(&seed) % 25000);
	}
	return NULL;
}

static void *block(void *name)
{
	pthread_setname_np(pthread_self(), name);
	usleep(500000);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc == 1) {
		free(fill(3 << 20));
		compute(20000000);
		return execl(argv[0], argv[0], "again", NULL);
	}
	if (!fork())
		return churn("child") != NULL;
	pthread_t threads[2];
	pthread_create(&threads[0], NULL, churn, "worker");
	pthread_create(&threads[1], NULL, block, "blocked");
	churn("first");
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	return wait(NULL) < 0;
}
