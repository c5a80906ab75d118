#include "profile/units.h"

#include <inttypes.h>
#include <stdio.h>

static struct amount with_commas(uint64_t count)
{
	char digits[24];
	int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
	struct amount result = {0};
	char *out = result.text;
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return result;
}

struct amount amount(enum log_unit unit, uint64_t weight)
{
	struct amount result;
	double value = unit_value(unit, weight);
	if (unit == LOG_UNIT_COUNT)
		return with_commas(weight);
	if (unit == LOG_UNIT_NS) {
		snprintf(result.text, sizeof result.text, "%.3f s", value);
	} else if (weight < 1000) {
		snprintf(result.text, sizeof result.text, "%" PRIu64 " B", weight);
	} else {
		const char *prefix = "kMGTPE";
		for (value /= 1000; value >= 999.95; value /= 1000)
			prefix++;
		snprintf(result.text, sizeof result.text, "%.1f %cB", value, *prefix);
	}
	return result;
}

const char *unit_name(enum log_unit unit)
{
	if (unit == LOG_UNIT_NS)
		return "seconds";
	return unit == LOG_UNIT_BYTES ? "bytes" : "count";
}

double unit_value(enum log_unit unit, uint64_t weight)
{
	return unit == LOG_UNIT_NS ? (double)weight / 1e9 : (double)weight;
}

double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
