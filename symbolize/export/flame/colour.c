#include "export/flame/colour.h"

#include <math.h>

#include "export/flame/tree.h"

/* The formula of CSS Color 4; saturation and lightness are percentages. */
static uint32_t from_hsl(double hue, double saturation, double lightness)
{
	static const int offsets[] = {0, 8, 4};
	double reach = saturation / 100 * fmin(lightness, 100 - lightness);
	uint32_t colour = 0;
	for (size_t i = 0; i < COUNT_OF(offsets); i++) {
		double k = fmod(offsets[i] + 12 + hue / 30, 12);
		double level = lightness - reach * fmax(-1, fmin(fmin(k - 3, 9 - k), 1));
		colour = colour << 8 | (uint32_t)lround(level * 2.55);
	}
	return colour;
}

uint32_t flame_function_colour(int hue, const char *name)
{
	uint32_t hash = 0;
	for (; *name; name++)
		hash = (hash * 31 + (uint8_t)*name) % 1009;
	double shade = hash / 1009.0;
	if (hue == FLAME_GREY)
		return from_hsl(220, 12, 78 + 6 * shade);
	return from_hsl(hue - 10 + 22 * shade, hue < 60 ? 92 : 62, 69 + 7 * shade);
}

uint32_t flame_change_colour(const struct change *change)
{
	if (change->verdict == WITHIN_NOISE)
		return from_hsl(220, 12, 87);
	double depth =
		sqrt(fabs(change->after - change->before) / fmax(change->before, change->after));
	return from_hsl(change->verdict == GREW ? 6 : 212, 88, 88 - 26 * depth);
}
