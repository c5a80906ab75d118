/* The time of a slow import is spread over hundreds of modules, so no row of a table would show it.
 */
#include "profile/query/imports.h"

#include <sys/param.h>

#include "psym/report/report.h"
#include "psym/ui/paragraph.h"

enum { LEAST_PERCENT = 10, LEAST_NAMED_PERCENT = 2, MOST_NAMED = 3 };

void print_imports(const struct report *report)
{
	const struct profile *profile = report->profile;
	AUTO_FREE struct totals *totals = profile_import_totals(profile, report->is_own);
	uint64_t sum = 0;
	for (size_t i = 0; i < profile->functions.count; i++)
		sum += totals[i].self;
	/* Idle threads add to wall time, and make no import shorter. */
	uint64_t whole = profile_is_wall_time(profile)
				 ? MIN(profile->total_weight, profile->to_ns - profile->from_ns)
				 : profile->total_weight;
	if (percent(sum, whole) < LEAST_PERCENT)
		return;
	AUTO_FREE uint32_t *order = totals_order(totals, profile->functions.count, false);
	struct paragraph line = paragraph_start(report->out, STYLE_BOLD, "Imports");
	paragraph_add(&line, "%s (%.0f%%)", amount(profile->unit, sum).text,
		      percent(sum, profile->total_weight));
	for (size_t i = 0; i < profile->functions.count && i < MOST_NAMED; i++) {
		uint64_t weight = totals[order[i]].self;
		if (i && percent(weight, whole) < LEAST_NAMED_PERCENT)
			break;
		paragraph_add(&line, "%s %s %s", i ? "," : ":", amount(profile->unit, weight).text,
			      imported_module(&profile->functions.at[order[i]]));
	}
	paragraph_end(&line);
}
