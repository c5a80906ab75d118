#include <string.h>

#include "abi/settings.h"
#include "abi/typed_text.h"

bool event_list_next(const char **list, const char **item, size_t *length)
{
	const char *start = *list;
	if (!*start)
		return false;
	while (*start == ' ')
		start++;
	const char *end = start;
	while (*end && *end != ',')
		end++;
	*list = end + (*end == ',');
	while (end > start && end[-1] == ' ')
		end--;
	*item = start;
	*length = end - start;
	return true;
}

int event_list_find(const char *list, const char *name, size_t length)
{
	const char *item;
	size_t item_length;
	for (int i = 0; event_list_next(&list, &item, &item_length); i++)
		if (item_length == length && !memcmp(item, name, length))
			return i;
	return -1;
}

static bool separates_events(const char *text)
{
	return typed_blank_size(text) || *text == ',' || *text == ';' || *text == '[' ||
	       *text == ']' || *text == '"' || *text == '\'';
}

void event_list_tidy(const char *typed, char *list)
{
	struct typed_text text = typed_uncommented(typed);
	char *end = list;
	for (const char *at = text.start; at < text.end;) {
		if (separates_events(at)) {
			at += typed_blank_size(at) ?: 1;
			continue;
		}
		if (end > list)
			*end++ = ',';
		/* A raw code is recorded under the name that it was given. */
		for (bool is_raw = *at == 'r'; at < text.end && !separates_events(at); at++)
			*end++ = is_raw ? *at : typed_folded(*at);
	}
	*end = 0;
}
