/* The overview of a program in Python, Java or JavaScript: its own functions come first. */
#include "profile/query/languages.h"

#include "profile/query/frame_view.h"
#include "psym/report/report.h"

/* Its profile has a tree of its own, and shares all else with the whole one. */
struct language_report {
	struct report report;
	struct profile profile;
	struct frame_view view;
};

struct report *language_report_new(const struct report *whole)
{
	if (whole->arguments->options.frames != FRAMES_FOLDED || !profile_languages(whole->profile))
		return NULL;
	struct language_report *own = xcalloc(1, sizeof *own);
	*own = (struct language_report){*whole, *whole->profile,
					profile_frame_view(whole->profile, FRAMES_LANGUAGE, NULL)};
	own->profile.nodes = own->view.nodes;
	own->report.profile = &own->profile;
	report_prepare(&own->report);
	return &own->report;
}

void language_report_free(struct report *report)
{
	if (!report)
		return;
	frame_view_free(&((struct language_report *)report)->view);
	report_release(report);
	free(report);
}

void print_language_tables(const struct report *report)
{
	AUTO_FREE struct native_part *native_parts = profile_native_parts(report->profile);
	print_functions(report->in_language, native_parts);
	print_hottest_path(report->in_language);
	print_native_functions(report);
	print_syscalls(report, false);
	print_modules(report);
}
