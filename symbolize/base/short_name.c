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

static size_t separator_length(const char *at)
{
	if (!strncmp(at, "::", 2))
		return 2;
	return *at == '/' || (*at == '.' && (isalpha((unsigned char)at[1]) || at[1] == '('));
}

/*
 * Drops as few leading scopes, packages or folders as make it fit, or else all. Words before the
 * path stay, such as a return type. Returns NULL if there is nothing to drop.
 */
static char *without_scopes(const char *name, size_t columns)
{
	enum { MOST_BYTES_PER_COLUMN = 4 };
	const char *path = name, *cut = NULL, *end = strchr(name, 0);
	size_t words_width = 0;
	for (const char *at = name; *at;) {
		const char *after = *at == '<'	 ? group_end(at, '>')
				    : *at == '(' ? group_end(at, ')')
						 : at + token_length(at);
		if (*at == ' ' && !cut)
			path = after;
		size_t length = separator_length(at);
		if (length && (size_t)(at - path) > strlen(ELLIPSIS)) {
			AUTO_FREE char *words = cut ? NULL : xstrndup(name, (size_t)(path - name));
			words_width = words ? text_width(words) : words_width;
			cut = at + (*at == '.');
			if ((size_t)(end - cut) / MOST_BYTES_PER_COLUMN <= columns &&
			    words_width + strlen(ELLIPSIS) + text_width(cut) <= columns)
				break;
		}
		at = length ? at + length : after ? after : end;
	}
	return cut ? xformat("%.*s" ELLIPSIS "%s", (int)(path - name), name, cut) : NULL;
}

char *shortened_name(const char *raw, size_t columns)
{
	if (text_width(raw) <= columns)
		return escaped_text(raw);
	AUTO_FREE char *plain = without_groups(raw, '<', '>');
	if (text_width(plain) <= columns)
		return escaped_text(plain);
	AUTO_FREE char *bare = without_groups(plain, '(', ')');
	AUTO_FREE char *last = text_width(bare) > columns ? without_scopes(bare, columns) : NULL;
	return shortened_text(last ? last : bare, columns);
}
