#include "export/flame/label.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/escape.h"
#include "base/memory.h"

static bool ends_with(const char *start, const char *end, const char *suffix)
{
	size_t length = strlen(suffix);
	return (size_t)(end - start) >= length && !memcmp(end - length, suffix, length);
}

/* Only a bracket that follows a name holds arguments: not Go's main.(*T).f, Rust's <T as U>::f. */
static bool opens_arguments(const char *brief, const char *end, char bracket)
{
	if (end == brief || (bracket != '<' && bracket != '(') || ends_with(brief, end, "operator"))
		return false;
	return isalnum((unsigned char)end[-1]) || end[-1] == '_' ||
	       (bracket == '(' && strchr(")]<>=", end[-1]));
}

/* What follows the bracket that closes this one; NULL if none does. */
static const char *past_closing(const char *at)
{
	char opening = *at, closing = opening == '<' ? '>' : ')';
	for (size_t depth = 0; *at; at++) {
		depth += *at == opening;
		if (*at == closing && at[-1] != '-' && !--depth)
			return at + 1;
	}
	return NULL;
}

char *brief_name(const char *name)
{
	static const char anonymous[] = "(anonymous namespace)::", qualifier[] = " const";
	char *brief = xstrdup(name), *end = brief;
	for (const char *at = name; *at;) {
		if (!strncmp(at, anonymous, strlen(anonymous))) {
			at += strlen(anonymous);
		} else if (!opens_arguments(brief, end, *at)) {
			*end++ = *at++;
		} else if (!(at = past_closing(at))) {
			return strcpy(brief, name);
		} else if (at[-1] == ')' && !strncmp(at, qualifier, strlen(qualifier))) {
			at += strlen(qualifier);
		}
	}
	*end = 0;
	return brief;
}

char *fitted_name(const char *name, size_t columns)
{
	if (text_width(name) <= columns)
		return escaped_text(name);
	AUTO_FREE char *brief = brief_name(name), *escaped = escaped_text(brief);
	char *text = escaped;
	for (char *scope; text_width(text) > columns && (scope = strstr(text, "::"));)
		text = scope + 2;
	if (text_width(text) <= columns)
		return xstrdup(text);
	/* No character takes more than four bytes, so this only saves time on a huge name. */
	size_t end = strnlen(text, 4 * columns);
	do {
		while ((text[--end] & 0xc0) == 0x80)
			;
		text[end] = 0;
	} while (text_width(text) >= columns);
	return xformat("%s…", text);
}
