#define PLUGIN_FUNCTION in_red
#define PLUGIN_FRAME 200
#include "plugin.h"
