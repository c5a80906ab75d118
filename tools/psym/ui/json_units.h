/* Times, weights and addresses, as the JSON of every command writes them. */
#pragma once
#include <inttypes.h>

#include "base/json.h"
#include "profile/profile.h"
#include "profile/units.h"

static inline void json_seconds(struct json *json, const char *key, uint64_t ns)
{
	json_double(json, key, unit_value(LOG_UNIT_NS, ns));
}

/* The key is prefix and then the profile's unit, as in "self_seconds". */
static inline void json_weight(struct json *json, const struct profile *profile, const char *prefix,
			       uint64_t weight)
{
	char key[64];
	snprintf(key, sizeof key, "%s%s", prefix, unit_name(profile->unit));
	if (profile->unit == LOG_UNIT_NS)
		json_seconds(json, key, weight);
	else
		json_uint(json, key, weight);
}

/* A hexadecimal string: a JSON number need not hold 64 bits. */
static inline void json_address(struct json *json, const char *key, uint64_t address)
{
	char text[sizeof "0x" + 16];
	snprintf(text, sizeof text, "0x%" PRIx64, address);
	json_string(json, key, text);
}
