#include <math.h>

#include "base/escape.h"
#include "profile/units.h"
#include "psym/diff/output.h"
#include "psym/ui/terminal.h"

enum { NUMBERS_WIDTH = 58, NARROWEST_NAME = 30, MOST_REGRESSIONS = 10 };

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
	if (change->before > 0)
		snprintf(result.text, sizeof result.text, "%+.1f%%",
			 100 * (change->after - change->before) / change->before);
	else if (change->after == 0)
		result.text[0] = 0;
	return result;
}

static void put_function(FILE *out, const struct matched_function *function)
{
	size_t columns = terminal_columns();
	if (columns)
		columns = columns > NUMBERS_WIDTH + NARROWEST_NAME ? columns - NUMBERS_WIDTH
								   : NARROWEST_NAME;
	AUTO_FREE char *name = shortened_text(function->name, columns ? columns : SIZE_MAX);
	fputs(name, out);
	if (!function->module || function->kind == FUNCTION_UNNAMED ||
	    (columns && text_width(name) + 2 + text_width(function->module) > columns))
		return;
	fprintf(out, "  %s", style(out, STYLE_DIM));
	put_text(out, function->module);
	fputs(style(out, STYLE_PLAIN), out);
}

static void put_numbers(FILE *out, const struct comparison *comparison, const struct change *change)
{
	static const enum style styles[] = {
		[WITHIN_NOISE] = STYLE_DIM, [GREW] = STYLE_RED, [SHRANK] = STYLE_GREEN};
	static const char marks[] = {[WITHIN_NOISE] = '~', [GREW] = '+', [SHRANK] = '-'};
	fprintf(out, "%s%c %10s %10s %11s %8s %10s%s   ", style(out, styles[change->verdict]),
		marks[change->verdict], rounded(comparison, change->before).text,
		rounded(comparison, change->after).text, difference(comparison, change).text,
		relative_difference(change).text, rounded(comparison, change->noise).text,
		style(out, STYLE_PLAIN));
}

static void put_heading(FILE *out, const char *title)
{
	fprintf(out, "\n%s  %10s %10s %11s %8s %10s   %s%s\n", style(out, STYLE_BOLD), "before",
		"after", "change", "", "noise", title, style(out, STYLE_PLAIN));
}

static void put_side(FILE *out, const char *title, const struct diff *diff, enum side side)
{
	const struct profile *profile = diff->comparison->profiles[side];
	size_t runs = diff->comparison->runs[side];
	fprintf(out, "%s%-7s%s ", style(out, STYLE_BOLD), title, style(out, STYLE_PLAIN));
	put_text(out, diff->paths[side][0]);
	fprintf(out, "%s: %s samples of ", diff->paths[side][1] ? " ..." : "",
		amount(LOG_UNIT_COUNT, profile->sample_count).text);
	put_text(out, profile->event);
	if (runs > 1)
		fprintf(out, " in %zu runs, shown as means", runs);
	fputc('\n', out);
}

/* A total is worth a line only if it is a real change and says more than the self weight. */
static bool is_worth_listing(const struct comparison *comparison, uint32_t function, bool by_total)
{
	const struct change *self = &comparison->self[function],
			    *total = &comparison->total[function];
	if (!by_total)
		return self->before + self->after > 0;
	return total->verdict != WITHIN_NOISE &&
	       (total->before != self->before || total->after != self->after);
}

static void put_table(FILE *out, const struct comparison *comparison, bool by_total, size_t limit)
{
	const struct change *changes = by_total ? comparison->total : comparison->self;
	size_t count = comparison->matching.functions.count, listed = 0, hidden = 0;
	AUTO_FREE uint32_t *order = changes_order(changes, count);
	for (size_t i = 0; i < count; i++) {
		const struct change *change = &changes[order[i]];
		if (!is_worth_listing(comparison, order[i], by_total))
			continue;
		if (limit && listed == limit) {
			hidden += change->verdict != WITHIN_NOISE;
			continue;
		}
		if (!listed++)
			put_heading(out, by_total ? "total, with callees" : "self");
		put_numbers(out, comparison, change);
		put_function(out, &comparison->matching.functions.at[order[i]]);
		fputc('\n', out);
	}
	if (hidden)
		fprintf(out, "  and %zu more beyond noise; --limit 0 lists all\n", hidden);
}

static void put_remarks(FILE *out, const struct comparison *comparison)
{
	const double worth_a_word = 0.02;
	fputs("\n+ more   - less   ~ within noise\n", out);
	if (fabs(comparison->drift) >= worth_a_word)
		fprintf(out,
			"Most functions moved alike, by %+.1f%%. Up to %.0f%% of such a shift counts as "
			"noise,\nsince the machine's speed may drift that far; --drift sets this limit.\n",
			100 * comparison->shift, 100 * comparison->drift_limit);
	if (comparison->matching.has_leftovers)
		fputs("[unmatched in FILE] sums nameless code that changed or could not be recognised."
		      "\nKeep both builds, and pass their folders with --symfs if they have moved.\n",
		      out);
}

/* A gate that could not have seen a change of its own size should not pass in silence. */
static void put_blind_spot(FILE *out, const struct diff *diff)
{
	const struct comparison *comparison = diff->comparison;
	const struct change *hottest = NULL;
	for (size_t i = 0; i < comparison->matching.functions.count; i++)
		if (comparison->self[i].before > (hottest ? hottest->before : 0))
			hottest = &comparison->self[i];
	if (hottest && 100 * hottest->noise > diff->fail_above * hottest->before)
		fprintf(out,
			"Noise hides up to %.1f%% in the hottest function; more runs would show less.\n",
			100 * hottest->noise / hottest->before);
}

static void put_gate(FILE *out, const struct diff *diff)
{
	size_t count = diff->regressions.found.count;
	bool is_time = diff->comparison->profiles[AFTER]->unit == LOG_UNIT_NS;
	fprintf(out, "\n%s%s%s: %s by more than %g%%%s\n",
		style(out, count ? STYLE_RED : STYLE_GREEN), count ? "FAILED" : "Passed",
		style(out, STYLE_PLAIN), count ? "these grew" : "nothing grew", diff->fail_above,
		count ? ":" : " and beyond noise.");
	size_t listed = 0;
	/* Where functions grew in their own code, their callers would only repeat it. */
	for (; listed < count && listed < MOST_REGRESSIONS; listed++) {
		const struct regression *regression = &diff->regressions.found.at[listed];
		if (regression->is_self != diff->regressions.found.at[0].is_self)
			break;
		fprintf(out, "  %8s %11s  %-5s  ", relative_difference(regression->change).text,
			difference(diff->comparison, regression->change).text,
			regression->is_self ? "self" : "total");
		if (regression->function == PROFILE_NONE)
			fputs("everything", out);
		else
			put_function(
				out,
				&diff->comparison->matching.functions.at[regression->function]);
		fputc('\n', out);
	}
	if (count > listed)
		fprintf(out, "  and %zu more, such as their callers; --json lists all\n",
			count - listed);
	if (!count)
		put_blind_spot(out, diff);
	else if (is_time && diff->comparison->runs[BEFORE] + diff->comparison->runs[AFTER] == SIDES)
		fputs("A busy machine can do this to a single run; three runs a side would tell.\n",
		      out);
}

void diff_write_text(FILE *out, const struct diff *diff, size_t limit)
{
	const struct comparison *comparison = diff->comparison;
	put_side(out, "Before", diff, BEFORE);
	put_side(out, "After", diff, AFTER);
	put_heading(out, "whole profile");
	put_numbers(out, comparison, &comparison->whole);
	fputs("everything\n", out);
	put_table(out, comparison, false, limit);
	put_table(out, comparison, true, limit);
	put_remarks(out, comparison);
	if (diff->fail_above >= 0)
		put_gate(out, diff);
}
