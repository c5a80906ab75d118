#include "psym/ui/table.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "base/short_name.h"
#include "psym/ui/terminal.h"

enum { GAP = 2, NARROWEST_NAME = 12, AMPLE_NAME = 24, WHOLE_NAME_COLUMNS = 72 };
enum { NARROWEST_ASIDE = 14, WIDEST_ASIDE = 32 };

void table_column(struct table *table, const char *title, enum column_kind kind)
{
	*vector_add(&table->columns) = (struct table_column){title, kind, .width = strlen(title)};
}

void table_cell(struct table *table, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvformat(format, arguments);
	va_end(arguments);
	struct table_column *column = &table->columns.at[table->cells.count % table->columns.count];
	column->width = MAX(column->width, text_width(text));
	*vector_add(&table->cells) = text;
}

static size_t longest_identifier(const char *name)
{
	size_t longest = 0;
	for (size_t length = 0; *name; name++) {
		length = isalnum((unsigned char)*name) || *name == '_' ? length + 1 : 0;
		longest = MAX(longest, length);
	}
	return longest;
}

void table_favour_name(struct table *table)
{
	const char *name = table->cells.at[table->cells.count - 1];
	AUTO_FREE char *plain = shortened_name(name, PLAIN_NAME_COLUMNS);
	size_t essential = longest_identifier(name) + strlen("  99% from ...(...)");
	table->favoured_width = MAX(table->favoured_width, text_width(plain));
	table->essential_width = MAX(table->essential_width, MIN(text_width(plain), essential));
}

size_t line_columns(FILE *out)
{
	return out == stdout && terminal_columns() ? terminal_columns() : FILE_COLUMNS;
}

/* What the other columns leave for the name. */
static size_t room_for_name(const struct table *table)
{
	size_t others = 0, line = line_columns(table->out);
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.at[i];
		if (!column->is_hidden)
			others += GAP + (column->kind == COLUMN_NAME ? 0 : column->width);
	}
	return line - MIN(line, others);
}

/* Leaves out columns of that kind from the right, never the first, until the name has room. */
static void make_room(struct table *table, enum column_kind kind, size_t wanted)
{
	for (size_t i = table->columns.count; --i && room_for_name(table) < wanted;)
		table->columns.at[i].is_hidden |= table->columns.at[i].kind == kind;
}

static void narrow_asides(struct table *table, size_t wanted)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		struct table_column *column = &table->columns.at[i];
		while (column->kind == COLUMN_ASIDE && column->width > NARROWEST_ASIDE &&
		       room_for_name(table) < wanted)
			column->width--;
	}
}

static void fit(struct table *table)
{
	struct table_column *name = NULL;
	for (size_t i = 0; i < table->columns.count; i++) {
		struct table_column *column = &table->columns.at[i];
		if (column->kind == COLUMN_ASIDE)
			column->width = MIN(column->width, WIDEST_ASIDE);
		if (column->kind == COLUMN_NAME)
			name = column;
	}
	if (!name)
		return;
	if (table->keeps_names_whole) {
		name->width = MIN(name->width, MAX(room_for_name(table), WHOLE_NAME_COLUMNS));
		return;
	}
	size_t wanted = MIN(name->width, MAX(table->favoured_width, AMPLE_NAME));
	make_room(table, COLUMN_TEXT, wanted);
	make_room(table, COLUMN_SPARE_NUMBER, wanted);
	wanted = MIN(wanted, MAX(table->essential_width, AMPLE_NAME));
	narrow_asides(table, wanted);
	make_room(table, COLUMN_ASIDE, wanted);
	make_room(table, COLUMN_NUMBER, MIN(wanted, NARROWEST_NAME));
	name->width = MIN(name->width, room_for_name(table));
}

static char *cell_text(const struct table *table, const struct table_column *column,
		       const char *cell)
{
	if (table->keeps_names_whole)
		return escaped_text(cell);
	size_t columns = MAX(column->width, 8);
	return column->kind == COLUMN_NAME ? shortened_name(cell, columns)
					   : shortened_text(cell, columns);
}

/* Spaces are owed until text follows. */
static void print_row(const struct table *table, const char *const *cells, bool is_title)
{
	FILE *out = table->out;
	size_t owed = 0;
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.at[i];
		if (column->is_hidden)
			continue;
		AUTO_FREE char *text = cell_text(table, column, cells[i]);
		size_t padding = column->width - MIN(column->width, text_width(text));
		bool is_number =
			column->kind == COLUMN_NUMBER || column->kind == COLUMN_SPARE_NUMBER;
		owed += GAP + (is_number ? padding : 0);
		if (*text) {
			bool is_dim = is_title || column->kind == COLUMN_ASIDE;
			fprintf(out, "%*s%s%s%s", (int)owed, "",
				is_dim ? style(out, STYLE_DIM) : "", text,
				is_dim ? style(out, STYLE_PLAIN) : "");
			owed = 0;
		}
		owed += is_number ? 0 : padding;
	}
	putc('\n', out);
}

void table_print(struct table *table)
{
	size_t count = table->columns.count;
	fit(table);
	bool has_titles = false;
	AUTO_FREE const char **titles = xcalloc(count, sizeof *titles);
	for (size_t i = 0; i < count; i++) {
		titles[i] = table->columns.at[i].title;
		has_titles |= *titles[i] != 0;
	}
	if (has_titles)
		print_row(table, titles, true);
	for (size_t i = 0; i < table->cells.count; i += count)
		print_row(table, (const char *const *)&table->cells.at[i], false);
	for (size_t i = 0; i < table->cells.count; i++)
		free(table->cells.at[i]);
	vector_free(&table->cells);
	vector_free(&table->columns);
}
