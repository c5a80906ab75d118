/* A label and a text that goes on in further rows, below its own start. */
#pragma once
#include "psym/ui/terminal.h"

enum { LABEL_COLUMNS = 9 };

struct paragraph {
	FILE *out;
	size_t columns, column;
};

struct paragraph paragraph_start(FILE *out, enum style label_style, const char *label);

/* Escapes the text. One that begins with ", " is moved to the next row rather than split. */
PRINTF_LIKE(2, 3) void paragraph_add(struct paragraph *paragraph, const char *format, ...);

void paragraph_break(struct paragraph *paragraph);
void paragraph_end(struct paragraph *paragraph);
