/* distinct_stacks DEPTH SECONDS: recurs at random, as a parser does, so that no two stacks agree.
 */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum { FUNCTIONS = 64 };

static void (*const functions[FUNCTIONS])(int depth);
static volatile uint64_t state = 1;

#define DEFINE(n)                                                                                  \
	__attribute__((noipa, aligned(256))) static void step_##n(int depth)                       \
	{                                                                                          \
		for (int i = depth ? 1 : 20000; i; i--)                                            \
			state = state * 6364136223846793005 + n;                                   \
		if (depth)                                                                         \
			functions[state >> 58](depth - 1);                                         \
		state++;                                                                           \
	}
#define NAME(n) step_##n,
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define ALL(X)                                                                                     \
	EIGHT(X, 1)                                                                                \
	EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5) EIGHT(X, 6) EIGHT(X, 7) EIGHT(X, 8)

ALL(DEFINE)
static void (*const functions[FUNCTIONS])(int depth) = {ALL(NAME)};

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	while (clock() < atof(argv[2]) * CLOCKS_PER_SEC)
		for (int i = 0; i < 100; i++)
			step_10(atoi(argv[1]));
	return 0;
}
