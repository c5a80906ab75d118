#include "profile/quality/interpreters.h"

#include <fnmatch.h>

#include "profile/query/totals.h"
#include "profile/units.h"

enum { LEAST_PERCENT = 10 };

static const struct {
	const char *language, *modules, *profiler;
} interpreters[] = {
	{"Ruby", "?(lib)ruby?([-.0-9]*)", "rbspy or stackprof"},
	{"PHP", "?(lib)php?([-.0-9]*)", "phpspy or Excimer"},
	{"Perl", "?(lib)perl?([.0-9]*)", "Devel::NYTProf"},
};

void note_unread_interpreters(struct profile *profile)
{
	AUTO_FREE struct totals *totals = NULL;
	for (size_t i = 0; i < COUNT_OF(interpreters); i++) {
		for (size_t k = 0; k < profile->modules.count; k++) {
			if (fnmatch(interpreters[i].modules, profile->modules.at[k].name,
				    FNM_EXTMATCH))
				continue;
			totals = totals ? totals : profile_module_totals(profile);
			if (percent(totals[k].total, profile->total_weight) < LEAST_PERCENT)
				continue;
			AUTO_FREE char *remedy =
				xformat("for those, use %s", interpreters[i].profiler);
			notices_inform(&profile->notices, "interpreter-only",
				       error_with_remedy(remedy,
							 "only the interpreter's C functions show, "
							 "not the program's %s functions",
							 interpreters[i].language));
			break;
		}
	}
}
