#include "psym/ui/paragraph.h"

#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "psym/ui/table.h"

struct paragraph paragraph_start(FILE *out, enum style label_style, const char *label)
{
	fprintf(out, "%s%-*s%s", style(out, label_style), LABEL_COLUMNS, label,
		style(out, STYLE_PLAIN));
	return (struct paragraph){out, MAX(line_columns(out), 2 * LABEL_COLUMNS), LABEL_COLUMNS};
}

void paragraph_break(struct paragraph *paragraph)
{
	fprintf(paragraph->out, "\n%*s", LABEL_COLUMNS, "");
	paragraph->column = LABEL_COLUMNS;
}

/* One that is longer than a row, such as a path, is split between characters. */
static void put_word(struct paragraph *paragraph, const char *word)
{
	while (*word) {
		char character[5] = {*word++};
		for (size_t i = 1; i < 4 && (*word & 0xc0) == 0x80; i++)
			character[i] = *word++;
		if (paragraph->column + text_width(character) > paragraph->columns)
			paragraph_break(paragraph);
		fputs(character, paragraph->out);
		paragraph->column += text_width(character);
	}
}

void paragraph_add(struct paragraph *paragraph, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *raw = xvformat(format, arguments);
	va_end(arguments);
	AUTO_FREE char *text = escaped_text(raw);
	bool must_break = !strncmp(text, ", ", 2) &&
			  paragraph->column + text_width(text) > paragraph->columns;
	char *rest = text;
	put_word(paragraph, strsep(&rest, " "));
	for (char *word; (word = strsep(&rest, " ")); must_break = false) {
		/* A comma may yet follow the last word. */
		size_t width = strlen(" ") + text_width(word) + !rest;
		if (must_break || paragraph->column + width > paragraph->columns)
			paragraph_break(paragraph);
		else
			put_word(paragraph, " ");
		put_word(paragraph, word);
	}
}

void paragraph_end(struct paragraph *paragraph)
{
	putc('\n', paragraph->out);
}
