/* The integer encodings of log_format.h. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { VARINT_MAX_BYTES = 10 };

static inline uint64_t zigzag(int64_t value)
{
	return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t unzigzag(uint64_t value)
{
	return (int64_t)(value >> 1 ^ -(value & 1));
}

/* Returns the end of what it wrote. */
static inline uint8_t *varint_put(uint8_t *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = (uint8_t)value | 0x80;
	*out++ = (uint8_t)value;
	return out;
}

/* Advances *in. Fails on a number that runs past end or past 64 bits. */
static inline bool varint_get(const uint8_t **in, const uint8_t *end, uint64_t *value)
{
	uint64_t result = 0;
	for (unsigned shift = 0; shift < 64 && *in < end; shift += 7) {
		uint8_t byte = *(*in)++;
		result |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80) {
			*value = result;
			return true;
		}
	}
	return false;
}
