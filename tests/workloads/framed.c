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

static void *leaf_thread(void *unused)
{
	calls_leaf();
	return unused;
}

static void calls_leaf_in_thread(void)
{
	in_thread(leaf_thread, NULL);
}

FRAME static void calls_libc(void)
{
	static char text[1 << 18];
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < 200)
		explicit_bzero(text, sizeof text);
}

SCENARIOS(SCENARIO(calls_leaf), SCENARIO(calls_leaf_in_thread), SCENARIO(calls_libc))
