#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "base/short_name.h"
#include "profile/units.h"
#include "psym/annotate/views.h"
#include "psym/ui/terminal.h"

enum {
	CONTEXT_ROWS = 3,
	SHORT_LISTING = 60, /* rows: shown whole */
	COST_COLUMNS = 15,
	ADDRESS_COLUMNS = 8,
	SOURCE_COLUMNS = 200,
	MNEMONIC_COLUMNS = 7,
	NAME_COLUMNS = 64,
};

/* Percentages of the function's total. */
static const double WORTH_SHOWING = 0.5, WARM = 1, HOT = 10;

struct printer {
	const struct annotation *annotation;
	bool full;
};

static double share(const struct printer *printer, uint64_t weight)
{
	return percent(weight, printer->annotation->cost.total);
}

static void print_styled(enum style which, const char *raw, size_t columns)
{
	AUTO_FREE char *text = shortened_text(raw, columns);
	printf("%s%s%s", style(stdout, which), text, style(stdout, STYLE_PLAIN));
}

static void print_cost(const struct printer *printer, const struct totals *cost)
{
	const uint64_t weights[] = {cost->total, cost->self};
	for (size_t i = 0; i < COUNT_OF(weights); i++) {
		double value = share(printer, weights[i]);
		enum style colour = value >= HOT    ? STYLE_RED
				    : value >= WARM ? STYLE_YELLOW
						    : STYLE_DIM;
		if (weights[i])
			printf("%s%6.1f%%%s", style(stdout, colour), value,
			       style(stdout, STYLE_PLAIN));
		else
			printf("%7s", "");
	}
	putchar(' ');
}

static void print_gap(void)
{
	printf("%*s\n", COST_COLUMNS + ADDRESS_COLUMNS, "...");
}

static void print_title(const char *title)
{
	printf("\n%s  total   self  ", style(stdout, STYLE_BOLD));
	put_text(stdout, title);
	printf("%s\n", style(stdout, STYLE_PLAIN));
}

/* Which of the rows with these costs to print: the hot ones with their context. To be freed. */
static bool *choose_rows(const struct printer *printer, const struct totals *const *costs,
			 size_t count)
{
	uint64_t heaviest = 0;
	for (size_t i = 0; i < count; i++)
		heaviest = MAX(heaviest, costs[i] ? costs[i]->total : 0);
	bool *chosen = xcalloc(count, sizeof *chosen);
	for (size_t i = 0; i < count; i++) {
		uint64_t weight = costs[i] ? costs[i]->total : 0;
		if (!printer->full && count > SHORT_LISTING && weight < heaviest &&
		    share(printer, weight) < WORTH_SHOWING)
			continue;
		for (size_t j = i - MIN(i, CONTEXT_ROWS); j <= i + CONTEXT_ROWS && j < count; j++)
			chosen[j] = true;
	}
	return chosen;
}

static void print_line(const struct printer *printer, struct source_place place,
		       const struct totals *cost)
{
	const char *text = annotation_source_line(printer->annotation, place);
	print_cost(printer, cost ? cost : &(struct totals){0});
	if (place.line)
		printf("%*u%s", ADDRESS_COLUMNS, place.line, text && *text ? "  " : "");
	AUTO_FREE char *shown = shortened_text(text ? text : "", SOURCE_COLUMNS);
	puts(place.line ? shown : " (no line)");
}

/* The lines from a little before the first with weight to a little after the last. */
static void print_listing(const struct printer *printer, const struct annotated_line *lines,
			  size_t count, size_t file_length)
{
	uint32_t first = lines[0].place.line - MIN(lines[0].place.line - 1, CONTEXT_ROWS);
	size_t rows = MIN(lines[count - 1].place.line + CONTEXT_ROWS, file_length) + 1 - first;
	AUTO_FREE const struct totals **costs = xcalloc(rows, sizeof *costs);
	for (size_t i = 0; i < count; i++)
		costs[lines[i].place.line - first] = &lines[i].cost;
	AUTO_FREE bool *chosen = choose_rows(printer, costs, rows);
	for (uint32_t i = 0; i < rows; i++)
		if (chosen[i])
			print_line(printer, (struct source_place){lines->place.source, first + i},
				   costs[i]);
		else if (!i || chosen[i - 1])
			print_gap();
}

static void print_source(const struct printer *printer, const struct annotated_line *lines,
			 size_t count)
{
	const struct annotated_source *source =
		&printer->annotation->sources.at[lines->place.source];
	const struct source_file *file = &source->file;
	AUTO_FREE char *title = xformat("%s%s", file->path ? file->path : file->name,
					source->stale ? " (may differ from what was built)" : "");
	print_title(title);
	if (lines[count - 1].place.line <= file->lines.count) {
		print_listing(printer, lines, count, file->lines.count);
		return;
	}
	for (size_t i = 0; i < count; i++)
		print_line(printer, lines[i].place, &lines[i].cost);
}

static void print_lines(const struct printer *printer)
{
	const struct annotated_line *lines = printer->annotation->lines.at;
	size_t count = printer->annotation->lines.count;
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && lines[end].place.source == lines[first].place.source)
			end++;
		if (lines[first].place.source != PROFILE_NONE)
			print_source(printer, lines + first, end - first);
		else if (first)
			print_line(printer, lines[first].place, &lines[first].cost);
	}
}

static void print_interleaved(const struct printer *printer, struct source_place place)
{
	if (place.source == PROFILE_NONE)
		return;
	const char *text = annotation_source_line(printer->annotation, place);
	const char *file = basename(printer->annotation->sources.at[place.source].file.name);
	AUTO_FREE char *line = xformat("%s:%u%s%s", file, place.line, text ? "  " : "",
				       text ? text + strspn(text, " ") : "");
	printf("%*s", COST_COLUMNS + 1, "");
	print_styled(STYLE_CYAN, line, SOURCE_COLUMNS);
	putchar('\n');
}

static void print_instruction(const struct printer *printer,
			      const struct annotated_instruction *instruction)
{
	print_cost(printer, &instruction->cost);
	printf("%*" PRIx64, ADDRESS_COLUMNS + 2, instruction->address);
	if (instruction->text) {
		AUTO_FREE char *text = escaped_text(instruction->text);
		int length = (int)strcspn(text, " ");
		printf("  %-*.*s%s", text[length] ? MNEMONIC_COLUMNS : 0, length, text,
		       text + length);
	}
	if (instruction->target) {
		AUTO_FREE char *name = shortened_name(instruction->target, NAME_COLUMNS);
		printf(" <%s>", name);
	}
	if (instruction->inlined && instruction->cost.total) {
		AUTO_FREE char *name = shortened_name(instruction->inlined, NAME_COLUMNS);
		printf("%s   ; in %s%s", style(stdout, STYLE_DIM), name,
		       style(stdout, STYLE_PLAIN));
	}
	putchar('\n');
}

static void print_region(const struct printer *printer, const struct code_region *region)
{
	const struct annotated_instruction *rows = region->instructions.at;
	size_t count = region->instructions.count;
	AUTO_FREE char *host = shortened_name(region->host ? region->host : "", NAME_COLUMNS);
	AUTO_FREE char *title = xformat("%s%s%s", rows->text ? "Instructions" : "Sampled addresses",
					region->host ? ", inlined into " : "", host);
	print_title(title);
	AUTO_FREE const struct totals **costs = xcalloc(count, sizeof *costs);
	for (size_t i = 0; i < count; i++)
		costs[i] = &rows[i].cost;
	AUTO_FREE bool *chosen = choose_rows(printer, costs, count);
	for (size_t i = 0; i < count; i++) {
		bool resumes = !i || !chosen[i - 1];
		if (!chosen[i]) {
			if (!i || !resumes)
				print_gap();
			continue;
		}
		if (resumes || memcmp(&rows[i].place, &rows[i - 1].place, sizeof rows->place))
			print_interleaved(printer, rows[i].place);
		print_instruction(printer, &rows[i]);
	}
}

static void print_heading(const struct annotation *annotation)
{
	const struct profile *profile = annotation->profile;
	const char *place =
		annotation->module ? annotation->module->identity.path : annotation->function->file;
	print_styled(STYLE_BOLD, annotation->function->name, SIZE_MAX);
	fputs(place ? " in " : "", stdout);
	put_text(stdout, place ? place : "");
	putchar('\n');
	put_text(stdout, profile->event);
	printf(": %s total (%.1f%% of the profile, %s samples), %s self\n",
	       amount(profile->unit, annotation->cost.total).text,
	       percent(annotation->cost.total, profile->total_weight),
	       amount(LOG_UNIT_COUNT, annotation->cost.total_count).text,
	       amount(profile->unit, annotation->cost.self).text);
	puts("Percentages are of that total.");
}

void annotate_print_text(const struct annotation *annotation, const struct annotate_view *view)
{
	struct printer printer = {annotation, view->full};
	print_heading(annotation);
	print_lines(&printer);
	size_t count = MIN(annotation->regions.count, view->region_limit);
	for (size_t i = 0; i < count; i++)
		print_region(&printer, &annotation->regions.at[i]);
	if (count && count < annotation->regions.count)
		printf("\n--full shows the other copies of its code (%zu).\n",
		       annotation->regions.count - count);
}
