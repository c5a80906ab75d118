#include "psym/ui/table.h"

#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "base/short_name.h"
#include "psym/ui/terminal.h"

enum { GAP = 2, FILE_COLUMNS = 100, NARROWEST_NAME = 16, AMPLE_NAME = 24, WIDEST_ASIDE = 24 };
enum { FILE_NAME_COLUMNS = 120, FILE_SIGNATURE_COLUMNS = 48, WHOLE_NAME_COLUMNS = 72 };

void table_column(struct table *table, const char *title, enum column_kind kind)
{
	*vector_add(&table->columns) = (struct table_column){title, kind, strlen(title)};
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

static bool is_terminal(FILE *out)
{
	return out == stdout && terminal_columns();
}

size_t line_columns(FILE *out)
{
	return is_terminal(out) ? terminal_columns() : FILE_COLUMNS;
}

/* What the other columns leave for the name. */
static size_t room_for_name(const struct table *table)
{
	size_t others = 0, line = line_columns(table->out);
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.at[i];
		if (column->kind != COLUMN_ASIDE || !table->hides_asides)
			others += GAP + (column->kind == COLUMN_NAME ? 0 : column->width);
	}
	return line - MIN(line, others);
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
	table->hides_asides = table->is_on_terminal && !table->keeps_names_whole &&
			      room_for_name(table) < MIN(name->width, AMPLE_NAME);
	size_t least = table->is_on_terminal ? NARROWEST_NAME : FILE_SIGNATURE_COLUMNS;
	if (table->keeps_names_whole)
		least = WHOLE_NAME_COLUMNS;
	name->width = MIN(name->width, MAX(room_for_name(table), least));
}

/* In a file or a pipe a name may overflow its column, so that grep finds it. */
static char *cell_text(const struct table *table, const struct table_column *column,
		       const char *cell)
{
	size_t columns = MAX(column->width, 8);
	if (!table->is_on_terminal)
		columns = MAX(columns,
			      strpbrk(cell, "<(") ? FILE_SIGNATURE_COLUMNS : FILE_NAME_COLUMNS);
	return table->keeps_names_whole ? escaped_text(cell) : shortened_name(cell, columns);
}

/* Spaces are owed until text follows. */
static void print_row(const struct table *table, const char *const *cells, bool is_title)
{
	FILE *out = table->out;
	size_t owed = 0;
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.at[i];
		if (column->kind == COLUMN_ASIDE && table->hides_asides)
			continue;
		AUTO_FREE char *text = cell_text(table, column, cells[i]);
		size_t padding = column->width - MIN(column->width, text_width(text));
		owed += GAP + (column->kind == COLUMN_NUMBER ? padding : 0);
		if (*text) {
			bool is_dim = is_title || column->kind == COLUMN_ASIDE;
			fprintf(out, "%*s%s%s%s", (int)owed, "",
				is_dim ? style(out, STYLE_DIM) : "", text,
				is_dim ? style(out, STYLE_PLAIN) : "");
			owed = 0;
		}
		owed += column->kind == COLUMN_NUMBER ? 0 : padding;
	}
	putc('\n', out);
}

void table_print(struct table *table)
{
	size_t count = table->columns.count;
	table->is_on_terminal = is_terminal(table->out);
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
