#include "base/near.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

enum { LONGEST_COMPARED = 128, MAX_EDITS = 3 };

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][LONGEST_COMPARED + 1] = {0};
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *higher = rows[(i + 1) % 3];
		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], higher[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

/* SIZE_MAX if too far. Misspellings rank before names that merely contain the word. */
static size_t distance(const char *word, const char *candidate)
{
	size_t word_length = strlen(word), length = strlen(candidate);
	size_t allowed = MIN(MAX(word_length / 3, 1), MAX_EDITS);
	if (length <= LONGEST_COMPARED && length <= word_length + allowed &&
	    word_length <= length + allowed) {
		size_t edits = edit_distance(word, word_length, candidate, length);
		if (edits <= allowed)
			return edits;
	}
	return word_length > 1 && strcasestr(candidate, word) ? MAX_EDITS + 1 : SIZE_MAX;
}

void near_offer(struct near_matches *near, const char *candidate)
{
	near_offer_as(near, candidate, candidate);
}

void near_offer_as(struct near_matches *near, const char *compared, const char *candidate)
{
	size_t found = distance(near->word, compared), place = 0;
	if (found == SIZE_MAX)
		return;
	for (; place < near->count && near->best[place].distance <= found; place++)
		if (!strcmp(near->best[place].text, candidate))
			return;
	if (place == NEAR_MAX_MATCHES)
		return;
	size_t vacated = place; /* its own entry, if it was offered before and seemed further */
	while (vacated < near->count && strcmp(near->best[vacated].text, candidate) != 0)
		vacated++;
	if (vacated == near->count)
		near->count = MIN(near->count + 1, NEAR_MAX_MATCHES);
	for (size_t i = MIN(vacated, near->count - 1); i > place; i--)
		near->best[i] = near->best[i - 1];
	near->best[place].text = candidate;
	near->best[place].distance = found;
}

char *near_remedy(const struct near_matches *near, const char *otherwise)
{
	if (!near->count)
		return xstrdup(otherwise);
	char *text = xformat("did you mean %s", near->best[0].text);
	for (size_t i = 1; i < near->count; i++) {
		AUTO_FREE char *start = text;
		text = xformat("%s%s%s", start, i + 1 < near->count ? ", " : " or ",
			       near->best[i].text);
	}
	AUTO_FREE char *list = text;
	return xformat("%s?", list);
}
