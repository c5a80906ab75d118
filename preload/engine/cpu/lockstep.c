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
	LOOK_EVERY = 256,
	LOOK_FOR = 24,
};

static void count_ticks(struct lockstep *lockstep, struct tick_interval interval)
{
	/* Chance does not explain this, and what was known before no longer holds. */
	if (interval.ran_ns > LONGEST_GAP * interval.met_ns &&
	    lockstep->ran_ns < 2 * lockstep->met_ns)
		lockstep->ran_ns = lockstep->met_ns = lockstep->weight = 0;
	if (lockstep->weight == FULL_WEIGHT) {
		lockstep->ran_ns /= 2;
		lockstep->met_ns /= 2;
		lockstep->weight /= 2;
	}
	lockstep->ran_ns += MIN(interval.ran_ns, LONGEST_GAP * interval.met_ns);
	lockstep->met_ns += interval.met_ns;
	lockstep->weight++;
}

static void follow_rhythm(struct lockstep *lockstep, struct tick_interval interval,
			  unsigned ticks_per_second)
{
	uint64_t ticks = interval.tick - lockstep->latest_tick;
	lockstep->drift +=
		ticks * lockstep->rhythm_sleeps - interval.sleeps * lockstep->rhythm_ticks;
	if (lockstep->rhythm_sleeps && !lockstep->drift) {
		lockstep->beats++;
		lockstep->missed_beats = 0;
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

void lockstep_observe(struct lockstep *lockstep, struct tick_interval interval,
		      unsigned ticks_per_second)
{
	if (!interval.sleeps) {
		lockstep->awake_ticks +=
			(interval.met_ns * ticks_per_second + NS_PER_S / 2) / NS_PER_S;
		if (lockstep->awake_ticks >= LONG_BURST_TICKS)
			*lockstep = (struct lockstep){.intervals = lockstep->intervals};
		return;
	}
	lockstep->awake_ticks = 0;
	count_ticks(lockstep, interval);
	follow_rhythm(lockstep, interval, ticks_per_second);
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

enum lockstep_verdict lockstep_verdict(const struct lockstep *lockstep)
{
	uint64_t ran = lockstep->ran_ns, met = lockstep->met_ns;
	if (lockstep->latest_tick < lockstep->paced_until)
		return LOCKSTEP_PRESENT;
	if (!met)
		return LOCKSTEP_UNKNOWN;
	/* A busy scheduler starts threads just after the tick, so too few is the weaker sign. */
	if ((2 * met > 3 * ran || ran > 3 * met) && lockstep->weight > 1 && differs_by(lockstep, 4))
		return LOCKSTEP_PRESENT;
	bool is_even = (4 * met < 5 * ran && 4 * ran < 5 * met) || !differs_by(lockstep, 3);
	return is_even && lockstep->weight >= LEAST_WEIGHT && lockstep->beats < SUSPICIOUS_BEATS
		       ? LOCKSTEP_ABSENT
		       : LOCKSTEP_UNKNOWN;
}

bool lockstep_wants_every_tick(const struct lockstep *lockstep)
{
	return lockstep->intervals % LOOK_EVERY < LOOK_FOR || lockstep->beats > MOST_MISSED_BEATS ||
	       lockstep->latest_tick < lockstep->paced_until;
}
