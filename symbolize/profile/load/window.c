#include "profile/load/window.h"

#include <sys/param.h>

#include "profile/units.h"

static struct error *outside_recording(const struct profile *profile, const char *flag,
				       const char *where, int64_t offset_ns)
{
	AUTO_FREE char *remedy =
		xformat("it runs from %s to %s", clock_text(profile->start_realtime_ns).text,
			clock_text(profile->start_realtime_ns + profile->duration_ns).text);
	int64_t realtime_ns = (int64_t)profile->start_realtime_ns + offset_ns;
	return error_with_remedy(remedy, "%s %s is %s the recording", flag,
				 clock_text((uint64_t)MAX(realtime_ns, 0)).text, where);
}

/*
 * The time as an offset into the recording. Of the days that a time without a date may mean, it
 * takes the one that lies from after_ns to the end, or else nearest to that.
 */
static int64_t offset_of(const struct profile *profile, const struct clock_time *time,
			 uint64_t after_ns, bool *recurs)
{
	int64_t best_ns = 0, best_distance_ns = INT64_MAX, end_ns = (int64_t)profile->duration_ns;
	*recurs = false;
	after_ns = MIN(after_ns, profile->duration_ns);
	for (int day = -1; day <= (time->has_date ? -1 : 2); day++) {
		int64_t offset_ns =
			clock_time_resolve(time, profile->start_realtime_ns + after_ns, day) -
			(int64_t)profile->start_realtime_ns;
		int64_t distance_ns =
			MAX(MAX((int64_t)after_ns - offset_ns, offset_ns - end_ns), 0);
		*recurs |= !distance_ns && !best_distance_ns;
		if (distance_ns < best_distance_ns) {
			best_ns = offset_ns;
			best_distance_ns = distance_ns;
		}
	}
	return best_ns;
}

static struct error *needs_date(const struct profile *profile, const char *flag, int64_t offset_ns)
{
	AUTO_FREE char *remedy =
		xformat("give the date too, as in %s '%s'", flag,
			clock_text(profile->start_realtime_ns + (uint64_t)offset_ns).text);
	return error_with_remedy(remedy, "the recording has the time of %s on several days", flag);
}

static struct error *apply_clocks(struct profile *profile, const struct profile_options *options)
{
	bool recurs;
	if (options->from_clock.is_set) {
		int64_t from_ns = offset_of(profile, &options->from_clock, 0, &recurs);
		if (recurs)
			return needs_date(profile, "--from", from_ns);
		profile->from_ns = (uint64_t)MAX(from_ns, 0);
	}
	if (options->to_clock.is_set) {
		int64_t to_ns = offset_of(profile, &options->to_clock, profile->from_ns, &recurs);
		/* After a start, it means the next time that the clock shows it. */
		if (recurs && !options->from_ns && !options->from_clock.is_set)
			return needs_date(profile, "--to", to_ns);
		if (to_ns <= 0)
			return outside_recording(profile, "--to", "before", to_ns);
		profile->to_ns = (uint64_t)to_ns;
	}
	return profile->to_ns > profile->from_ns ? NULL
						 : error_new("--to must be later than --from");
}

struct error *window_choose(struct profile *profile, const struct profile_options *options)
{
	profile->from_ns = options->from_ns;
	profile->to_ns = options->to_ns ? options->to_ns : UINT64_MAX;
	struct error *error = apply_clocks(profile, options);
	uint64_t end_ns = MIN(profile->to_ns, profile->duration_ns);
	if (options->last_ns && options->last_ns < end_ns)
		profile->from_ns = MAX(profile->from_ns, end_ns - options->last_ns);
	return error;
}

struct error *window_check(const struct profile *profile, const struct profile_options *options)
{
	if (profile->from_ns <= profile->duration_ns)
		return NULL;
	if (options->from_clock.is_set)
		return outside_recording(profile, "--from", "after", (int64_t)profile->from_ns);
	return error_with_remedy("--from counts from the start of the recording",
				 "the recording ends after %s",
				 amount(LOG_UNIT_NS, profile->duration_ns).text);
}
