#include <math.h>

#include "profile/units.h"
#include "psym/diff/output.h"
#include "psym/diff/rows.h"
#include "psym/ui/terminal.h"

enum { MOST_SUSPECTS = 5 };

static void put_side(FILE *out, const char *title, const struct diff *diff, enum side side)
{
	const struct profile *profile = diff->comparison->profiles[side];
	size_t runs = diff->comparison->runs[side];
	AUTO_FREE char *means = runs > 1 ? xformat(" in %zu runs, shown as means", runs) : NULL;
	fprintf(out, "%s%-8s%s", style(out, STYLE_BOLD), title, style(out, STYLE_PLAIN));
	put_sentence(out, 8, "%s%s: %s samples of %s%s", diff->paths[side][0],
		     diff->paths[side][1] ? " ..." : "",
		     amount(LOG_UNIT_COUNT, profile->sample_count).text, profile->event,
		     means ?: "");
}

static bool differ(const struct change *a, const struct change *b)
{
	return a->before != b->before || a->after != b->after;
}

static bool has_charge(const struct comparison *comparison, uint32_t function)
{
	return comparison->charged[function].before + comparison->charged[function].after > 0;
}

/* Later tables list only real changes that the first one does not show. */
static bool total_says_more(const struct comparison *comparison, uint32_t function)
{
	const struct change *total = &comparison->total[function];
	return total->verdict != WITHIN_NOISE && differ(total, &comparison->charged[function]) &&
	       comparison->matching.functions.at[function].is_own;
}

static bool is_below_language(const struct comparison *comparison, uint32_t function)
{
	return comparison->self[function].verdict != WITHIN_NOISE &&
	       comparison->matching.functions.at[function].kind != FUNCTION_PSEUDO &&
	       !has_charge(comparison, function);
}

static void put_table(FILE *out, const struct comparison *comparison, const char *title,
		      const struct change *changes,
		      bool (*is_listed_here)(const struct comparison *, uint32_t), size_t limit)
{
	size_t count = comparison->matching.functions.count, listed = 0, hidden = 0;
	AUTO_FREE uint32_t *order = changes_order(changes, count);
	for (size_t i = 0; i < count; i++) {
		if (!is_listed_here(comparison, order[i]))
			continue;
		if (limit && listed == limit) {
			hidden += changes[order[i]].verdict != WITHIN_NOISE;
			continue;
		}
		if (!listed++)
			put_heading(out, comparison, title);
		put_row(out, comparison, &changes[order[i]], order[i]);
	}
	if (hidden)
		put_sentence(out, 0, "  and %zu more beyond noise; --limit 0 lists all", hidden);
}

static void put_remarks(FILE *out, const struct comparison *comparison)
{
	const double worth_a_word = 0.02;
	fputs("\n+ more   - less   ~ within noise\n", out);
	if (comparison->lacks_idle)
		put_sentence(
			out, 0,
			"The first table of functions leaves out idle waits; --idle counts them.");
	if (fabs(comparison->drift) >= worth_a_word)
		put_sentence(
			out, 0,
			"Most functions moved alike, by %+.1f%%. Up to %.0f%% of such a shift "
			"counts as noise, since the machine's speed may drift that far; --drift "
			"sets this limit.",
			100 * comparison->shift, 100 * comparison->drift_limit);
	if (comparison->matching.has_leftovers)
		put_sentence(out, 0,
			     "[unmatched in FILE] sums nameless code that changed or could not be "
			     "recognised. Keep both builds, and pass their folders with --symfs if "
			     "they have moved.");
}

/* A gate that could not have seen a change of its own size should not pass in silence. */
static void put_blind_spot(FILE *out, const struct diff *diff)
{
	const struct comparison *comparison = diff->comparison;
	const struct change *hottest = NULL;
	for (size_t i = 0; i < comparison->matching.functions.count; i++)
		if (comparison->charged[i].before > (hottest ? hottest->before : 0))
			hottest = &comparison->charged[i];
	if (hottest && 100 * hottest->noise > diff->fail_above * hottest->before)
		put_sentence(out, 0,
			     "Noise hides up to %.1f%% in the hottest function; more runs would "
			     "show less.",
			     100 * hottest->noise / hottest->before);
}

static void put_gate(FILE *out, const struct diff *diff)
{
	const struct regression *found = diff->regressions.found.at;
	size_t count = diff->regressions.found.count, listed = 0;
	bool is_time = diff->comparison->profiles[AFTER]->unit == LOG_UNIT_NS;
	fprintf(out, "\n%s%s%s: ", style(out, count ? STYLE_RED : STYLE_GREEN),
		count ? "FAILED" : "Passed", style(out, STYLE_PLAIN));
	put_sentence(out, 8, "%s by more than %g%%%s", count ? "these grew" : "nothing grew",
		     diff->fail_above, count ? ":" : " and beyond noise.");
	/* The others would only repeat the likeliest causes. */
	for (; listed < count && listed < MOST_SUSPECTS &&
	       found[listed].suspicion == found->suspicion;
	     listed++)
		put_short_row(out, diff->comparison, found[listed].change, found[listed].measure,
			      found[listed].function);
	if (count > listed)
		put_sentence(out, 0,
			     "  and %zu more, such as callers and callees; --json lists all",
			     count - listed);
	if (!count)
		put_blind_spot(out, diff);
	else if (is_time && diff->comparison->runs[BEFORE] + diff->comparison->runs[AFTER] == SIDES)
		put_sentence(out, 0,
			     "A busy machine can do this to a single run; three runs a side would "
			     "tell.");
}

/* If what leads the table is not the program's own, the reader needs to know who calls it. */
static void put_blame(FILE *out, const struct comparison *comparison)
{
	size_t count = comparison->matching.functions.count, listed = 0;
	AUTO_FREE uint32_t *rows = changes_order(comparison->charged, count);
	AUTO_FREE uint32_t *order = changes_order(comparison->blamed, count);
	for (size_t i = 0; i < count && listed < MOST_SUSPECTS; i++) {
		if (!is_to_blame(comparison, order[i]))
			continue;
		if (!listed && order[i] == rows[0])
			return;
		if (!listed++) {
			fputc('\n', out);
			put_sentence(out, 0,
				     "These functions of the program grew, with the libraries that "
				     "they call:");
		}
		put_short_row(out, comparison, &comparison->blamed[order[i]], "blamed", order[i]);
	}
}

void diff_write_text(FILE *out, const struct diff *diff, size_t limit)
{
	const struct comparison *comparison = diff->comparison;
	put_side(out, "Before", diff, BEFORE);
	put_side(out, "After", diff, AFTER);
	if (diff->fail_above >= 0)
		put_gate(out, diff);
	if (!diff->regressions.found.count)
		put_blame(out, comparison);
	put_heading(out, comparison, "whole profile");
	put_row(out, comparison, &comparison->whole, PROFILE_NONE);
	put_table(out, comparison, "function", comparison->charged, has_charge, limit);
	put_table(out, comparison, "total, with callees", comparison->total, total_says_more,
		  limit);
	put_table(out, comparison, "native function, self", comparison->self, is_below_language,
		  limit);
	put_remarks(out, comparison);
}
