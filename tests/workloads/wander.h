#pragma once
#include "scenario.h"

/* Makes many distinct stacks, so that the log must grow. */
FRAME static void wander(int depth)
{
	if (!depth) {
		work(0.3);
	} else if (rand() & 1) {
		wander(depth - 1);
		__asm__ volatile("nop");
	} else {
		wander(depth - 1);
		__asm__ volatile("nop; nop");
	}
}
