/* Text as it comes from keyboards, env files and YAML. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct typed_text {
	const char *start, *end;
};

/* Without the blanks, line ends and quotes around it. */
struct typed_text typed_trimmed(const char *text);

/* Likewise, and without a " # comment". */
struct typed_text typed_uncommented(const char *text);

/* The size of the blank at text, which may be a no-break space; 0 if there is none. */
size_t typed_blank_size(const char *text);

/* The position of word in a comma list, or -1. Case does not matter, and _ may stand for -. */
int typed_find(const char *list, struct typed_text word);

static inline char typed_folded(char c)
{
	return c == '_' ? '-' : c >= 'A' && c <= 'Z' ? (char)(c | 32) : c;
}
