#include "engine/cpu/lockstep.h"

#include "base/sys.h"

enum {
	FULL_WEIGHT = 256,
	LEAST_WEIGHT = 8,
	LONGEST_GAP = 16,      /* times what an interval is expected to run */
	LONG_BURST_TICKS = 16, /* its steps each meet enough ticks, wherever it begins */
	LEAST_BEATS = 16,
	SUSPICIOUS_BEATS = 8,
	MOST_MISSED_BEATS = 2, /* in a row: a late wake-up is made up for by the next */
	LEAST_FORGIVEN = 4,    /* beats, before being held up is no break of the rhythm */
	LEAST_PEAK = 12,
	MOST_PEAKS = 5, /* in a cycle: more of them are a fair sample */
	SUSPECT_TICKS = 64,
	LEAST_REPEATS = 7, /* among the recent intervals, within 2% */
	LOOK_EVERY = 256,
	LOOK_FOR = 24,
};

static void count_ticks(struct lockstep *lockstep, struct tick_interval interval)
{
	/* Chance does not explain this, and what was known before no longer holds. */
	if (interval.ran_ns > LONGEST_GAP * interval.met_ns &&
	    lockstep->ran_ns < 2 * lockstep->met_ns)
		lockstep->ran_ns = lockstep->met_ns = lockstep->sleeps = lockstep->weight = 0;
	if (lockstep->weight == FULL_WEIGHT) {
		lockstep->ran_ns /= 2;
		lockstep->met_ns /= 2;
		lockstep->sleeps /= 2;
		lockstep->weight /= 2;
	}
	lockstep->ran_ns += MIN(interval.ran_ns, LONGEST_GAP * interval.met_ns);
	lockstep->met_ns += interval.met_ns;
	lockstep->sleeps += interval.sleeps;
	lockstep->weight++;
}

static void follow_rhythm(struct lockstep *lockstep, struct tick_interval interval,
			  unsigned ticks_per_second)
{
	uint64_t ticks = interval.tick - lockstep->latest_tick;
	bool was_long_burst = lockstep->awake_ticks >= LONG_BURST_TICKS;
	lockstep->drift +=
		ticks * lockstep->rhythm_sleeps - interval.sleeps * lockstep->rhythm_ticks;
	if (lockstep->rhythm_sleeps && !lockstep->drift) {
		lockstep->beats++;
		lockstep->missed_beats = 0;
	} else if (lockstep->beats >= LEAST_FORGIVEN &&
		   (interval.was_preempted || was_long_burst) &&
		   interval.sleeps <= 4 * (uint64_t)lockstep->rhythm_sleeps) {
		/*
		 * The scheduler made it late: a loop that drifts has far more sleeps in its gaps.
		 * That neither breaks the rhythm nor counts for it.
		 */
		lockstep->drift = 0;
		lockstep->beats--;
		lockstep->rhythm_began += ticks;
	} else if (!lockstep->beats || ++lockstep->missed_beats > MOST_MISSED_BEATS) {
		lockstep->rhythm_ticks = MIN(ticks, UINT32_MAX);
		lockstep->rhythm_sleeps = MIN(interval.sleeps, UINT32_MAX);
		lockstep->rhythm_began = interval.tick;
		lockstep->drift = lockstep->beats = lockstep->missed_beats = 0;
	}
	/* A loop whose length is only close to the tick's drifts through it, and is fairly met. */
	uint64_t length = interval.tick - lockstep->rhythm_began;
	if (lockstep->beats >= LEAST_BEATS && length >= ticks_per_second / 2)
		lockstep->paced_until = interval.tick + MIN(2 * length, 4 * ticks_per_second);
}

/* A loop of a round number of milliseconds or hertz repeats in a multiple of one of these. */
static const unsigned CYCLE_TICKS[] = {2, 3, 5, 25};

static void find_peaks(struct tick_cycles *cycles, uint64_t tick, unsigned ticks_per_second)
{
	if (!cycles->total)
		cycles->began = tick;
	if (cycles->total++ == UINT8_MAX - 1) {
		cycles->total /= 2;
		for (size_t i = 0; i < sizeof cycles->counts; i++)
			cycles->counts[i] /= 2;
	}
	uint8_t *counts = cycles->counts;
	bool is_peak = false;
	for (size_t i = 0; i < COUNT_OF(CYCLE_TICKS); counts += CYCLE_TICKS[i++]) {
		unsigned length = CYCLE_TICKS[i], here = ++counts[tick % length];
		unsigned beside =
			MAX(counts[(tick + 1) % length], counts[(tick + length - 1) % length]);
		is_peak |= here >= 3 * beside + LEAST_PEAK && here * MOST_PEAKS >= cycles->total;
	}
	cycles->is_on_peak = is_peak && tick - cycles->began >= ticks_per_second / 2;
	if (is_peak)
		cycles->peak_tick = tick;
}

static void find_repeats(struct lockstep *lockstep, uint64_t ran_ns)
{
	unsigned us = MIN(ran_ns / 1000, UINT16_MAX), repeats = 0;
	for (size_t i = 0; i < RECENT_INTERVALS; i++)
		repeats += lockstep->recent_us[i] > us - us / 50 &&
			   lockstep->recent_us[i] < us + us / 50;
	lockstep->recent_us[lockstep->recents++ % RECENT_INTERVALS] = us;
	if (repeats >= LEAST_REPEATS)
		lockstep->repeating = 2 * RECENT_INTERVALS;
}

void lockstep_observe(struct lockstep *lockstep, struct tick_interval interval,
		      unsigned ticks_per_second)
{
	uint64_t met_ticks = (interval.met_ns * ticks_per_second + NS_PER_S / 2) / NS_PER_S;
	uint64_t ticks = interval.tick - lockstep->latest_tick - lockstep->awake_ticks;
	if (!interval.sleeps) {
		lockstep->awake_ticks += met_ticks;
		bool is_catching_up = lockstep->beats >= LEAST_FORGIVEN &&
				      lockstep->awake_ticks < ticks_per_second;
		if (lockstep->awake_ticks >= LONG_BURST_TICKS && !is_catching_up)
			*lockstep = (struct lockstep){.intervals = lockstep->intervals};
		return;
	}
	lockstep->tick_ns = NS_PER_S / ticks_per_second;
	count_ticks(lockstep, interval);
	follow_rhythm(lockstep, interval, ticks_per_second);
	lockstep->awake_ticks = 0;
	/* While every tick meets the thread, its timer's interval alone says which are seen. */
	if (ticks <= met_ticks || interval.tick - lockstep->cycles.peak_tick > ticks_per_second * 4)
		lockstep->cycles.is_on_peak = false;
	if (ticks > met_ticks && !interval.was_preempted)
		find_peaks(&lockstep->cycles, interval.tick, ticks_per_second);
	lockstep->repeating -= lockstep->repeating > 0;
	if (ticks > met_ticks && interval.was_preempted && interval.sleeps == 1)
		find_repeats(lockstep, interval.ran_ns);
	lockstep->latest_tick = interval.tick;
	lockstep->intervals++;
}

/* Whether ran and met differ by more than so many standard deviations of a Poisson process. */
static bool differs_by(const struct lockstep *lockstep, double deviations)
{
	double share =
		((double)lockstep->ran_ns - (double)lockstep->met_ns) / (double)lockstep->met_ns;
	return share * share * lockstep->weight > deviations * deviations;
}

/*
 * A busy scheduler starts threads just after the tick, so too few ticks are the weaker sign. But if
 * bursts are a little shorter than a tick, those that it does meet are then met mostly at their
 * end.
 */
static bool meets_too_few(const struct lockstep *lockstep)
{
	uint64_t burst_ns = lockstep->ran_ns / lockstep->sleeps, tick_ns = lockstep->tick_ns;
	bool is_near_tick = burst_ns > tick_ns / 4 && burst_ns < tick_ns;
	return 10 * lockstep->ran_ns > (is_near_tick ? 14 : 30) * lockstep->met_ns;
}

enum lockstep_verdict lockstep_verdict(const struct lockstep *lockstep)
{
	uint64_t ran = lockstep->ran_ns, met = lockstep->met_ns;
	if (lockstep->awake_ticks >= LONG_BURST_TICKS)
		return LOCKSTEP_UNKNOWN;
	if (lockstep->latest_tick < lockstep->paced_until || lockstep->cycles.is_on_peak ||
	    lockstep->repeating)
		return LOCKSTEP_PRESENT;
	if (!met)
		return LOCKSTEP_UNKNOWN;
	if ((2 * met > 3 * ran || meets_too_few(lockstep)) && lockstep->weight > 1 &&
	    differs_by(lockstep, 4))
		return LOCKSTEP_PRESENT;
	bool is_even = (4 * met < 5 * ran && 4 * ran < 5 * met) || !differs_by(lockstep, 3);
	bool had_peak = lockstep->cycles.peak_tick &&
			lockstep->latest_tick - lockstep->cycles.peak_tick < SUSPECT_TICKS;
	bool is_suspect = had_peak || lockstep->beats >= SUSPICIOUS_BEATS;
	return is_even && lockstep->weight >= LEAST_WEIGHT && !is_suspect ? LOCKSTEP_ABSENT
									  : LOCKSTEP_UNKNOWN;
}

bool lockstep_wants_every_tick(const struct lockstep *lockstep)
{
	return lockstep->intervals % LOOK_EVERY < LOOK_FOR || lockstep->beats > MOST_MISSED_BEATS ||
	       lockstep->latest_tick < lockstep->paced_until;
}
