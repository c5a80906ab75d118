/* Stacks that the usual CFI does not describe. */
#include "scenario.h"

static void handler(int number)
{
	work(200 + number);
	__asm__ volatile("");
}

FRAME static void in_handler(void)
{
	REQUIRE(signal(SIGUSR1, handler) != SIG_ERR && !raise(SIGUSR1));
}

SCENARIOS(SCENARIO(in_handler))
