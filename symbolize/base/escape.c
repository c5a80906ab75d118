#include "base/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

struct character {
	uint32_t code; /* the byte itself if not valid */
	unsigned size;
	bool valid;
};

static struct character decode(const char *text)
{
	static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
	const uint8_t *bytes = (const uint8_t *)text;
	struct character lone = {bytes[0], 1, bytes[0] < 0x80};
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return lone;
	unsigned size = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t code = bytes[0] & (0x7f >> size);
	for (unsigned i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return lone;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < smallest[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return lone;
	return (struct character){code, size, true};
}

static bool within(uint32_t code, uint32_t first, uint32_t last)
{
	return code >= first && code <= last;
}

/* U+FFFE and U+FFFF would make an SVG file ill-formed. */
static bool is_printable(struct character c)
{
	return c.valid && c.code >= ' ' && !within(c.code, 0x7f, 0x9f) &&
	       !within(c.code, 0x2028, 0x202e) && !within(c.code, 0x2066, 0x2069) &&
	       !within(c.code, 0xfffe, 0xffff);
}

/* Not wcwidth, whose answer depends on the locale: output must be the same everywhere. */
static size_t character_width(struct character c)
{
	if (!is_printable(c))
		return c.code > 0xff ? 6 : 4;
	if (within(c.code, 0x300, 0x36f) || within(c.code, 0x200b, 0x200f))
		return 0;
	return 1 + (within(c.code, 0x1100, 0x115f) || within(c.code, 0x2e80, 0xa4cf) ||
		    within(c.code, 0xac00, 0xd7a3) || within(c.code, 0xf900, 0xfaff) ||
		    within(c.code, 0xff00, 0xff60) || within(c.code, 0x1f300, 0x1faff) ||
		    within(c.code, 0x20000, 0x3fffd));
}

enum { LONGEST_ESCAPE = sizeof "\\u2028" };

/* Returns the length of what it wrote, without a terminator. */
static size_t spell(char out[LONGEST_ESCAPE], const char *raw, struct character c)
{
	if (is_printable(c)) {
		memcpy(out, raw, c.size);
		return c.size;
	}
	if (c.code > 0xff)
		return (size_t)snprintf(out, LONGEST_ESCAPE, "\\u%04x", (uint16_t)c.code);
	return (size_t)snprintf(out, LONGEST_ESCAPE, "\\x%02x", c.code);
}

static const char *entity(uint32_t code)
{
	switch (code) {
	case '&':
		return "&amp;";
	case '<':
		return "&lt;";
	case '>':
		return "&gt;";
	case '"':
		return "&quot;";
	case '\'':
		return "&#39;";
	default:
		return NULL;
	}
}

static void put_escaped(FILE *out, const char *raw, bool html)
{
	while (*raw) {
		struct character c = decode(raw);
		char spelling[LONGEST_ESCAPE];
		if (html && entity(c.code))
			fputs_unlocked(entity(c.code), out);
		else if (within(c.code, ' ', '~'))
			putc_unlocked(*raw, out);
		else
			fwrite_unlocked(spelling, 1, spell(spelling, raw, c), out);
		raw += c.size;
	}
}

void put_text(FILE *out, const char *raw)
{
	put_escaped(out, raw, false);
}

void put_html(FILE *out, const char *raw)
{
	put_escaped(out, raw, true);
}

/* Writes the ASCII at the start that JSON takes as it is, and returns the rest. */
static const char *put_plain_json(FILE *out, const char *raw)
{
	const char *end = raw;
	while (within((uint8_t)*end, ' ', '~') && *end != '"' && *end != '\\' && *end != '<')
		end++;
	fwrite_unlocked(raw, 1, (size_t)(end - raw), out);
	return end;
}

void put_json_string(FILE *out, const char *raw)
{
	putc_unlocked('"', out);
	while (*(raw = put_plain_json(out, raw))) {
		struct character c = decode(raw);
		if (!c.valid)
			fprintf(out, "\\\\x%02x", c.code);
		else if (c.code == '"' || c.code == '\\')
			fprintf(out, "\\%c", *raw);
		else if (!is_printable(c) || c.code == '<')
			fprintf(out, "\\u%04x", c.code);
		else
			fwrite_unlocked(raw, 1, c.size, out);
		raw += c.size;
	}
	putc_unlocked('"', out);
}

char *escaped_text(const char *raw)
{
	char *text = xmalloc(4 * strlen(raw) + LONGEST_ESCAPE);
	size_t length = 0;
	while (*raw) {
		struct character c = decode(raw);
		length += spell(text + length, raw, c);
		raw += c.size;
	}
	text[length] = 0;
	return xrealloc(text, length + 1, 1);
}

size_t text_width(const char *raw)
{
	size_t width = 0;
	for (; *raw; raw += decode(raw).size)
		width += character_width(decode(raw));
	return width;
}

char *shortened_text(const char *raw, size_t columns)
{
	size_t left = text_width(raw);
	if (left <= columns)
		return escaped_text(raw);
	/* The start of a long name gives its namespace, the end its last component. */
	size_t tail_width = (columns - 3) / 2, room = columns - 3 - tail_width;
	const char *cut = raw;
	for (size_t width; (width = character_width(decode(cut))) <= room;
	     cut += decode(cut).size) {
		room -= width;
		left -= width;
	}
	const char *tail = cut;
	for (; left > tail_width; tail += decode(tail).size)
		left -= character_width(decode(tail));
	AUTO_FREE char *joined = xformat("%.*s...%s", (int)(cut - raw), raw, tail);
	return escaped_text(joined);
}

char *shell_quoted(const char *raw)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+.,/:=@%";
	if (*raw && !raw[strspn(raw, plain)])
		return xstrdup(raw);
	AUTO_FREE char *inside = xcalloc(strlen(raw) + 1, strlen("'\\''"));
	for (char *end = inside; *raw; raw++)
		end = *raw == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, raw, 1);
	return xformat("'%s'", inside);
}
