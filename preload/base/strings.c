/*
 * Our own hidden copies of the string functions. The host's may be interposed by a sanitizer, or
 * replaced by code that is not safe in a signal handler.
 */
#include <stdint.h>
#include <string.h>

__asm__(".hidden memcpy, memmove, memset, memcmp, strlen, strcmp");

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

void *memmove(void *to, const void *from, size_t size)
{
	char *out = to;
	const char *in = from;
	if ((uintptr_t)out - (uintptr_t)in < size) {
		while (size--)
			out[size] = in[size];
		return to;
	}
	for (; size >= 8; size -= 8, out += 8, in += 8)
		*(any_word *)out = *(const any_word *)in;
	while (size--)
		*out++ = *in++;
	return to;
}

void *memcpy(void *to, const void *from, size_t size) __attribute__((alias("memmove")));

void *memset(void *to, int byte, size_t size)
{
	char *out = to;
	for (; size >= 8; size -= 8, out += 8)
		*(any_word *)out = (uint8_t)byte * 0x0101010101010101ull;
	while (size--)
		*out++ = byte;
	return to;
}

int memcmp(const void *first, const void *second, size_t size)
{
	const uint8_t *a = first, *b = second;
	for (; size; size--, a++, b++)
		if (*a != *b)
			return *a - *b;
	return 0;
}

size_t strlen(const char *text)
{
	size_t length = 0;
	while (text[length])
		length++;
	return length;
}

int strcmp(const char *a, const char *b)
{
	for (; *a && *a == *b; a++, b++) {
	}
	return (uint8_t)*a - (uint8_t)*b;
}
