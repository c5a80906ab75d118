/*
 * Works for a random 5 to 15 ms or so and sleeps for 5, until it has used $CPU_SECONDS of CPU
 * time. Its steps do 50%, 30% and 20% of the work. The files beside it do the same.
 */
#include "../scenario.h"

FRAME static void spin(long rounds)
{
	for (unsigned long x = 1; rounds--;) {
		x = x * x + 1;
		__asm__ volatile("" : "+r"(x));
	}
}

#define STEP(name, tenths)                                                                         \
	FRAME static void name(long size)                                                          \
	{                                                                                          \
		spin((tenths)*size);                                                               \
	}

STEP(half, 5)
STEP(three_tenths, 3)
STEP(fifth, 2)

int main(void)
{
	const char *seconds = getenv("CPU_SECONDS");
	REQUIRE(seconds);
	while (milliseconds(CLOCK_PROCESS_CPUTIME_ID) < 1000 * strtod(seconds, NULL)) {
		long size = 400000 + random() % 800000;
		half(size);
		three_tenths(size);
		fifth(size);
		usleep(5000);
	}
}
