#include "base/short_name.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/escape.h"
#include "base/memory.h"

#define ELLIPSIS "..."

/* The length of the token at `at`: the brackets in operator<< and operator() enclose nothing. */
static size_t token_length(const char *at)
{
	size_t length = strlen("operator");
	if (strncmp(at, "operator", length))
		return 1;
	return length + (strncmp(at + length, "()", 2) ? strspn(at + length, "<=>-") : 2);
}

/* Just after the bracket that closes the one at `at`; NULL if none does. */
static const char *group_end(const char *at, char close)
{
	char open = *at;
	for (size_t depth = 0; *at; at += token_length(at)) {
		depth += (*at == open) - (*at == close);
		if (!depth)
			return at + 1;
	}
	return NULL;
}

/* Only a group that follows a word holds arguments, unlike those of <T as Trait>::f or (*T).f. */
static bool follows_name(const char *name, const char *at)
{
	return at > name && (isalnum((unsigned char)at[-1]) || strchr("_>)]=<!+-*/", at[-1]) ||
			     (at[-1] == ' ' && at - 1 > name && at[-2] == '<'));
}

static char *without_groups(const char *name, char open, char close)
{
	char *result = xmalloc(strlen(name) + 1), *out = result;
	for (const char *at = name; *at;) {
		size_t length = token_length(at);
		if (*at == open && follows_name(name, at)) {
			const char *end = group_end(at, close);
			length = end ? (size_t)(end - at) : strlen(at);
			if (end && length > strlen(ELLIPSIS) + 2) {
				out += sprintf(out, "%c" ELLIPSIS "%c", open, close);
				at = end;
				continue;
			}
		}
		out = mempcpy(out, at, length);
		at += length;
	}
	*out = 0;
	return result;
}

char *shortened_name(const char *raw, size_t columns)
{
	if (text_width(raw) <= columns)
		return escaped_text(raw);
	AUTO_FREE char *plain = without_groups(raw, '<', '>');
	if (text_width(plain) <= columns)
		return escaped_text(plain);
	AUTO_FREE char *bare = without_groups(plain, '(', ')');
	return shortened_text(bare, columns);
}
