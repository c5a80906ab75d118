#define PLUGIN_FUNCTION in_tan
#define PLUGIN_FRAME 900
#include "plugin.h"
