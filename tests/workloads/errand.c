/* errand MILLISECONDS: a stand-in for a service. Spends that much CPU time, then prints "done". */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sum;

static __attribute__((noinline)) void add_up_order(void)
{
	for (unsigned long i = 0; i < 1000000; i++)
		sum += i;
}

static __attribute__((noinline)) void serve_customer(void)
{
	add_up_order();
	sum++;
}

int main(int argc, char **argv)
{
	long ticks = (argc > 1 ? strtol(argv[1], NULL, 10) : 200) * (CLOCKS_PER_SEC / 1000);
	while (clock() < ticks)
		serve_customer();
	return puts("done") < 0;
}
