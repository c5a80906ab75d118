/* Aligned tables. Add the columns, then the cells row by row, then print. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"
#include "base/memory.h"

enum column_kind {
	COLUMN_NUMBER,
	COLUMN_NAME, /* at most one: it gives way to make the table fit */
	COLUMN_TEXT,
	COLUMN_ASIDE, /* dim; left out on a narrow terminal */
};

struct table_column {
	const char *title; /* the row of titles is left out if all are empty */
	enum column_kind kind;
	size_t width;
};

/* Start with `struct table table = {.out = file};`. */
struct table {
	FILE *out;
	bool keeps_names_whole;
	bool is_on_terminal, hides_asides; /* set when it is printed */
	VECTOR(struct table_column) columns;
	VECTOR(char *) cells;
};

void table_column(struct table *table, const char *title, enum column_kind kind);

/* The text is escaped when it is printed. */
PRINTF_LIKE(2, 3) void table_cell(struct table *table, const char *format, ...);

/* Also frees the table. */
void table_print(struct table *table);

/* The width that lines should keep to. */
size_t line_columns(FILE *out);
