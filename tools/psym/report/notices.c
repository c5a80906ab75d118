/* The notice that matters most stands above the first table, and the others follow the tables. */
#include <string.h>

#include "profile/quality/coverage.h"
#include "profile/quality/losses.h"
#include "psym/report/report.h"
#include "psym/ui/paragraph.h"

/* How much of the answer a warning puts in doubt, from 0 to 1. Unless that is measured, all. */
static double doubt(const struct report *report, const char *code)
{
	const struct profile *profile = report->profile;
	uint64_t lost = profile_lost(profile, LOG_LOSS_CAUSES);
	if (!strcmp(code, "lost") && !profile->lost_logs)
		return percent(lost, lost + profile->sample_count) / 100;
	if (!strcmp(code, "unattributed"))
		return 1 - coverage_share(&profile->coverage);
	if (!strcmp(code, "truncated"))
		return 1 - report->quality.complete_stacks;
	/* Without a name, the time is still in the right place. */
	if (!strcmp(code, "stripped") || !strcmp(code, "generated-code") || !strcmp(code, "module"))
		return (1 - report->quality.named_frames) / 2;
	return 1;
}

/* The timer engine is the rule in a container, so any other note says more. */
static double importance(const struct report *report, const struct notice *notice)
{
	if (notice->is_warning)
		return 2 + doubt(report, notice->code);
	return strcmp(notice->code, "timer-engine") != 0;
}

static size_t leading_notice(const struct report *report)
{
	const struct notices *notices = &report->profile->notices;
	size_t best = 0;
	for (size_t i = 1; i < notices->count; i++)
		if (importance(report, &notices->at[i]) > importance(report, &notices->at[best]))
			best = i;
	return best;
}

static void print_notice(FILE *out, const struct notice *notice, size_t further)
{
	struct paragraph text = notice->is_warning ? paragraph_start(out, STYLE_YELLOW, "warning:")
						   : paragraph_start(out, STYLE_CYAN, "note:");
	AUTO_FREE char *message = notice_message(notice);
	paragraph_add(&text, "%s", message);
	if (notice->text->remedy) {
		paragraph_break(&text);
		paragraph_add(&text, "%s", notice->text->remedy);
	}
	if (further)
		paragraph_add(&text, " (%zu more below)", further);
	paragraph_end(&text);
}

void print_leading_notice(const struct report *report)
{
	const struct notices *notices = &report->profile->notices;
	if (!notices->count)
		return;
	putc('\n', report->out);
	print_notice(report->out, &notices->at[leading_notice(report)], notices->count - 1);
}

void print_further_notices(const struct report *report)
{
	const struct notices *notices = &report->profile->notices;
	size_t leading = leading_notice(report);
	for (size_t i = 0; i < notices->count; i++)
		if (i != leading)
			print_notice(report->out, &notices->at[i], 0);
}
