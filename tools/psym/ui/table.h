/* Aligned tables. Add the columns, then the cells row by row, then print. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"
#include "base/memory.h"

enum column_kind {
	COLUMN_NUMBER,
	COLUMN_NAME, /* at most one: it is the last to give way to make the table fit */
	COLUMN_TEXT, /* this and the next are the first to be left out, from the right */
	COLUMN_SPARE_NUMBER,
	COLUMN_ASIDE, /* dim; the next to be cut, and then left out */
};

/* A name that is wider loses its parameters and scopes before other columns give way. */
enum { PLAIN_NAME_COLUMNS = 64 };

/* The width of a report in a file or a pipe. */
enum { FILE_COLUMNS = 120 };

struct table_column {
	const char *title; /* the row of titles is left out if all are empty */
	enum column_kind kind;
	size_t width;
	bool is_hidden;
};

/* Start with `struct table table = {.out = file};`. */
struct table {
	FILE *out;
	bool keeps_names_whole;
	size_t favoured_width, essential_width; /* of favoured names: whole, and without scopes */
	VECTOR(struct table_column) columns;
	VECTOR(char *) cells;
};

void table_column(struct table *table, const char *title, enum column_kind kind);

/* The text is escaped when it is printed. */
PRINTF_LIKE(2, 3) void table_cell(struct table *table, const char *format, ...);

/* Has other columns give way to the name that was just added. */
void table_favour_name(struct table *table);

/* Also frees the table. */
void table_print(struct table *table);

/* The width that lines should keep to. */
size_t line_columns(FILE *out);
