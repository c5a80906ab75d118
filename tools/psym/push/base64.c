#include "psym/push/base64.h"

#include <stdint.h>

#include "base/memory.h"

char *base64(const void *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const uint8_t *in = bytes;
	char *text = xmalloc((size + 2) / 3 * 4 + 1), *out = text;
	for (size_t at = 0; at < size; at += 3) {
		uint32_t group = 0;
		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (at + i < size ? in[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			*out++ = at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=';
	}
	*out = 0;
	return text;
}
