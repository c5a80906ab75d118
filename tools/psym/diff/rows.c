#include "psym/diff/rows.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "base/short_name.h"
#include "profile/units.h"
#include "psym/ui/paragraph.h"
#include "psym/ui/table.h"

/* Below that width, a row has no room for `before` and `noise`. */
enum { FULL_ROW_COLUMNS = 72, NARROWEST_NAME = 8 };

static struct amount rounded(const struct comparison *comparison, double weight)
{
	return amount(comparison->profiles[AFTER]->unit, (uint64_t)llround(fabs(weight)));
}

static struct amount difference(const struct comparison *comparison, const struct change *change)
{
	struct amount result;
	snprintf(result.text, sizeof result.text, "%c%.30s",
		 change->after < change->before ? '-' : '+',
		 rounded(comparison, change->after - change->before).text);
	return result;
}

static struct amount relative_difference(const struct change *change)
{
	struct amount result = {"new"};
	double share = 100 * (change->after - change->before) / change->before;
	if (change->before > 0)
		snprintf(result.text, sizeof result.text, "%+.*f%%", share < 999.95, share);
	else if (change->after == 0)
		result.text[0] = 0;
	return result;
}

static int figure_width(const struct comparison *comparison)
{
	double largest = fmax(comparison->whole.before, comparison->whole.after);
	size_t least = comparison->profiles[AFTER]->unit == LOG_UNIT_BYTES ? strlen("1023.9 MB")
									   : strlen("before");
	return (int)MAX(least, strlen(rounded(comparison, largest).text));
}

enum { CELL_BEFORE, CELL_AFTER, CELL_CHANGE, CELL_PERCENT, CELL_NOISE, CELLS };

/* Returns the columns that it took. */
static size_t put_cells(FILE *out, const struct comparison *comparison, char mark,
			const char *const cells[CELLS])
{
	int width = figure_width(comparison), taken = fprintf(out, "%c", mark);
	const int widths[CELLS] = {width, width, width + 1, strlen("+100.0%"), width};
	for (int i = 0; i < CELLS; i++)
		if (line_columns(out) >= FULL_ROW_COLUMNS || (i != CELL_BEFORE && i != CELL_NOISE))
			taken += fprintf(out, "%s%*s", i ? "  " : " ", widths[i], cells[i]);
	taken += fprintf(out, "  ");
	return (size_t)taken;
}

static size_t room_after(FILE *out, size_t taken)
{
	return MAX(line_columns(out), taken + NARROWEST_NAME) - taken;
}

static void put_function(FILE *out, const struct comparison *comparison, uint32_t index,
			 size_t taken)
{
	if (index == PROFILE_NONE) {
		fputs("everything\n", out);
		return;
	}
	const struct matched_function *function = &comparison->matching.functions.at[index];
	const char *place = function->module ?: function->file ? basename(function->file) : NULL;
	size_t room = room_after(out, taken);
	AUTO_FREE char *name = shortened_name(function->label, room);
	fputs(name, out);
	if (place && !strstr(name, place) && text_width(name) + 2 + text_width(place) <= room) {
		fprintf(out, "  %s", style(out, STYLE_DIM));
		put_text(out, place);
		fputs(style(out, STYLE_PLAIN), out);
	}
	fputc('\n', out);
}

void put_heading(FILE *out, const struct comparison *comparison, const char *title)
{
	fprintf(out, "\n%s", style(out, STYLE_BOLD));
	size_t taken = put_cells(out, comparison, ' ',
				 (const char *[]){"before", "after", "change", "", "noise"});
	AUTO_FREE char *text = shortened_text(title, room_after(out, taken));
	fprintf(out, "%s%s\n", text, style(out, STYLE_PLAIN));
}

void put_row(FILE *out, const struct comparison *comparison, const struct change *change,
	     uint32_t function)
{
	static const enum style styles[] = {
		[WITHIN_NOISE] = STYLE_DIM, [GREW] = STYLE_RED, [SHRANK] = STYLE_GREEN};
	static const char marks[] = {[WITHIN_NOISE] = '~', [GREW] = '+', [SHRANK] = '-'};
	fputs(style(out, styles[change->verdict]), out);
	size_t taken = put_cells(out, comparison, marks[change->verdict],
				 (const char *[]){rounded(comparison, change->before).text,
						  rounded(comparison, change->after).text,
						  difference(comparison, change).text,
						  relative_difference(change).text,
						  rounded(comparison, change->noise).text});
	fputs(style(out, STYLE_PLAIN), out);
	put_function(out, comparison, function, taken);
}

void put_short_row(FILE *out, const struct comparison *comparison, const struct change *change,
		   const char *measure, uint32_t function)
{
	int taken =
		fprintf(out, "  %7s  %*s  %-6s  ", relative_difference(change).text,
			figure_width(comparison) + 1, difference(comparison, change).text, measure);
	put_function(out, comparison, function, (size_t)taken);
}

void put_sentence(FILE *out, size_t taken, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvformat(format, arguments);
	va_end(arguments);
	struct paragraph paragraph = {out, MAX(line_columns(out), 2 * LABEL_COLUMNS), taken};
	paragraph_add(&paragraph, "%s", text);
	paragraph_end(&paragraph);
}
