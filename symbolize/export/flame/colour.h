/* The colours of the static flame graph, as 0xRRGGBB. They are the light ones of page/paint.js. */
#pragma once
#include "profile/diff/compare.h"

/* The group's hue, varied by the function's name so that neighbours stand apart. */
uint32_t flame_function_colour(int hue, const char *name);

/* Red for more and blue for less, the deeper the greater the change; grey within noise. */
uint32_t flame_change_colour(const struct change *change);
