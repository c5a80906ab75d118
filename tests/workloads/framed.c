/* Built with frame pointers, which the compiler still leaves out of a small leaf. */
// build: -fno-omit-frame-pointer -momit-leaf-frame-pointer
#include "scenario.h"

FRAME static void leaf(void)
{
	count_to(1000000);
}

FRAME static void calls_leaf(void)
{
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < 200)
		leaf();
}

SCENARIOS(SCENARIO(calls_leaf))
