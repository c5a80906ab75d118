/* A plugin whose time goes to a function that it does not export. Builds differ in that name. */
#include "../scenario.h"

#ifndef HIDDEN
#define HIDDEN inner
#endif

void enter(double ms);

FRAME static void HIDDEN(double ms)
{
	compute_ms(ms);
}

FRAME void enter(double ms)
{
	HIDDEN(ms);
}
