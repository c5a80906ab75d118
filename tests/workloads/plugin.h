/* A plugin with one busy function, whose name and frame size the including file chooses. */
#include "scenario.h"

void PLUGIN_FUNCTION(double ms);

FRAME void PLUGIN_FUNCTION(double ms)
{
	volatile char frame[PLUGIN_FRAME] = {1};
	compute_ms(ms * frame[0]);
}
