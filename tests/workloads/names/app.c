/* The tests find the lines that they expect by the marks in capitals. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef SALT
#define SALT 12345
#endif

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void innermost(unsigned long value)
{
	sink = sink * value + SALT; /* INNERMOST */
}

static inline __attribute__((always_inline)) void middle(unsigned long value)
{
	innermost(value); /* MIDDLE */
	sink ^= value;
}

__attribute__((noinline, used)) static void churn(unsigned long rounds)
{
	for (unsigned long i = 0; i < rounds; i++)
		middle(i); /* CHURN */
}

/* Long enough to reach over live code when the linker discards it and leaves its DWARF at 0. */
void discarded(void)
{
	middle(1);
	__asm__ volatile(".fill 65536, 1, 0");
	middle(2);
}

int main(int argc, char **argv)
{
	churn(argc > 1 ? strtoul(argv[1], NULL, 10) : strlen(argv[0]));
	return puts("done") < 0;
}
