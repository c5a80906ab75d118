#include "abi/typed_text.h"

#include <string.h>

#define NO_BREAK_SPACE "\u00a0"

size_t typed_blank_size(const char *text)
{
	if (text[0] == NO_BREAK_SPACE[0] && text[1] == NO_BREAK_SPACE[1])
		return 2;
	return *text == ' ' || (*text >= '\t' && *text <= '\r');
}

static bool drop_quotes(struct typed_text *text)
{
	static const char quotes[][2][4] = {
		{"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};
	for (size_t i = 0; i < sizeof quotes / sizeof *quotes; i++) {
		size_t size = strlen(quotes[i][0]);
		if ((size_t)(text->end - text->start) >= 2 * size &&
		    !memcmp(text->start, quotes[i][0], size) &&
		    !memcmp(text->end - size, quotes[i][1], size)) {
			*text = (struct typed_text){text->start + size, text->end - size};
			return true;
		}
	}
	return false;
}

static struct typed_text trimmed(struct typed_text text)
{
	do {
		while (text.start < text.end && typed_blank_size(text.start))
			text.start += typed_blank_size(text.start);
		for (size_t size = 1; size <= 2 && text.end >= text.start + size; size++)
			if (typed_blank_size(text.end - size) == size) {
				text.end -= size;
				size = 0;
			}
	} while (drop_quotes(&text));
	return text;
}

struct typed_text typed_trimmed(const char *text)
{
	return trimmed((struct typed_text){text, text + strlen(text)});
}

struct typed_text typed_uncommented(const char *text)
{
	const char *end = text;
	while (*end && !(typed_blank_size(end) && end[1] == '#'))
		end++;
	return trimmed((struct typed_text){text, end});
}

int typed_find(const char *list, struct typed_text word)
{
	for (int index = 0;; index++) {
		const char *at = word.start;
		for (; at < word.end && *at != ',' && typed_folded(*at) == typed_folded(*list);
		     at++)
			list++;
		if (at == word.end && (!*list || *list == ','))
			return index;
		while (*list && *list != ',')
			list++;
		if (!*list++)
			return -1;
	}
}
