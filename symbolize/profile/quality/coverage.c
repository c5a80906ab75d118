#include "profile/quality/coverage.h"

#include "profile/quality/losses.h"
#include "profile/units.h"

enum { FEW_SAMPLES = 100, NEGLIGIBLE_NS = 20000000, NOTABLE_PERCENT = 5, EXPLAINED_CAUSES = 3 };

double coverage_share(const struct coverage *coverage)
{
	return 1 -
	       percent(coverage->unattributed, coverage->sampled + coverage->unattributed) / 100;
}

const char *coverage_scope_text(const struct profile *profile)
{
	if (profile->coverage.scope == COVERAGE_OF_RUN)
		return profile->skips_start ? " around the window" : " in the whole run";
	if (profile->coverage.scope == COVERAGE_OF_WINDOW)
		return " in all threads";
	bool is_all_kept =
		profile->coverage.sampled + profile->coverage.unattributed == profile->total_weight;
	return is_all_kept ? "" : " in all functions";
}

size_t coverage_causes(const struct coverage *coverage, enum cause order[CAUSES])
{
	size_t count = 0;
	for (unsigned cause = 0; cause < CAUSES; cause++) {
		if (!coverage->by_cause[cause])
			continue;
		size_t at = count++;
		for (; at && coverage->by_cause[order[at - 1]] < coverage->by_cause[cause]; at--)
			order[at] = order[at - 1];
		order[at] = cause;
	}
	return count;
}

uint64_t profile_rotated_cpu_ns(const struct profile *profile)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < profile->processes.count; i++)
		sum += profile->processes.at[i].rotated_cpu_ns;
	return sum;
}

uint64_t profile_paused_cpu_ns(const struct profile *profile)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < profile->processes.count; i++)
		sum += profile->processes.at[i].paused_cpu_ns;
	return sum;
}

static void warn(struct profile *profile, uint64_t weight, const char *why, const char *remedy)
{
	const struct coverage *coverage = &profile->coverage;
	notices_warn(&profile->notices, "unattributed",
		     error_with_remedy(
			     remedy, "no sample covers %s of %s%s: %s",
			     amount(profile->unit, weight).text,
			     amount(profile->unit, coverage->sampled + coverage->unattributed).text,
			     coverage_scope_text(profile), why));
}

/* The event with the most samples, unless it is one of time. */
static const char *costlier_event(const struct profile *profile)
{
	const struct profile_event *most = NULL;
	for (size_t i = 0; i < profile->events.count; i++)
		if (!most || profile->events.at[i].sample_count > most->sample_count)
			most = &profile->events.at[i];
	return most && most->unit != LOG_UNIT_NS ? most->name : NULL;
}

static void explain_cause(struct profile *profile, enum cause cause)
{
	uint64_t weight = profile->coverage.by_cause[cause];
	const char *event = cause == CAUSE_RECORDER ? costlier_event(profile) : NULL;
	if (!event) {
		warn(profile, weight, cause_texts[cause].explanation, cause_texts[cause].remedy);
		return;
	}
	AUTO_FREE char *why = xformat("it is psamp's own work, mostly for %s", event);
	AUTO_FREE char *remedy = xformat("record %s without %s", profile->event, event);
	warn(profile, weight, why, remedy);
}

static void explain_missed_time(struct profile *profile)
{
	const struct coverage *coverage = &profile->coverage;
	enum cause order[CAUSES];
	size_t count = coverage_causes(coverage, order);
	for (size_t i = 0; i < count && i < EXPLAINED_CAUSES; i++) {
		uint64_t weight = coverage->by_cause[order[i]];
		if (!i ||
		    percent(weight, coverage->sampled + coverage->unattributed) >= NOTABLE_PERCENT)
			explain_cause(profile, order[i]);
	}
}

static void explain_missed_count(struct profile *profile)
{
	const char *remedy =
		"they came inside system calls, before the recorder's start, from the "
		"recorder itself or after a thread's last sample; -c 1 samples all others";
	if (profile_lost(profile, LOG_LOSS_CAUSES))
		remedy = "it includes the samples that were lost";
	warn(profile, profile->coverage.unattributed, "see " UNATTRIBUTED_FRAME, remedy);
}

static void explain_ticks(struct profile *profile)
{
	uint64_t total = profile->coverage.sampled + profile->coverage.unattributed;
	struct amount lockstep = amount(LOG_UNIT_NS, profile->lockstep_weight);
	if (profile->shows_all_ticks && profile->lockstep_weight)
		notices_warn(
			&profile->notices, "all-ticks",
			error_with_remedy("they prove that this code ran, not for how long",
					  "%s is shown where ticks met threads that are in step "
					  "with them; code between the ticks is missing",
					  lockstep.text));
	else if (percent(profile->lockstep_weight, total) >= NOTABLE_PERCENT)
		notices_inform(&profile->notices, "lockstep",
			       error_with_remedy(
				       "--all-ticks shows them, with wrong shares",
				       "stacks were recorded for %s that is in step with the tick",
				       lockstep.text));
	if (profile->crowded_weight > total / 2)
		notices_inform(
			&profile->notices, "busy-host",
			error_with_remedy(
				"allow perf events for exact shares (psym doctor says how)",
				"the host was busy, which moves ticks within short bursts of "
				"work: the steps of one burst may be off by 10 points or more"));
}

/* That a process ran before psym attached to it is no news. */
static bool has_window(const struct profile *profile)
{
	for (size_t i = 0; i < profile->processes.count; i++)
		if ((profile->processes.at[i].header.flags &
		     (LOG_FLAG_WINDOWED | LOG_FLAG_OUTSIDE)) == LOG_FLAG_WINDOWED)
			return true;
	return false;
}

void explain_coverage(struct profile *profile)
{
	bool is_cpu = profile_is_cpu_time(profile);
	bool is_notable = 100 * (1 - coverage_share(&profile->coverage)) >= NOTABLE_PERCENT;
	if (is_notable && profile->unit != LOG_UNIT_NS)
		explain_missed_count(profile);
	else if (is_notable && profile->coverage.unattributed >= NEGLIGIBLE_NS)
		explain_missed_time(profile);
	explain_ticks(profile);
	if (is_cpu && profile->sample_count < FEW_SAMPLES && !profile->filtered)
		notices_inform(
			&profile->notices, "few-samples",
			error_with_remedy(
				has_window(profile) && !profile->sample_count
					? "psym start ends PSAMP_PAUSED, and PSAMP_DELAY must be shorter than the run"
					: "run it for longer or raise -F; if it mostly waits, record with -e wall",
				profile->sample_count ? "so few samples give only a rough picture"
						      : "no sample was taken"));
	if (has_window(profile))
		notices_inform(
			&profile->notices, "windowed",
			error_new("only part of the run was recorded, as a delay, a duration "
				  "or a pause asked; %s of CPU time is left out",
				  amount(LOG_UNIT_NS, profile_paused_cpu_ns(profile)).text));
}
