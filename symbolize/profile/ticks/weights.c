#include "profile/ticks/weights.h"

#include <math.h>
#include <sys/param.h>

#include "base/memory.h"
#include "profile/ticks/verdict.h"

enum {
	STRETCH = 256,	  /* ticks that are judged together, or up to twice as many */
	LEAST_TICKS = 16, /* of a thread that is weighed by itself */
	LONGEST_GAP = 32, /* times a tick's worth. The rest of its time is beyond chance */
	/* What an event leaves over includes the cost of interrupts and of being preempted. */
	MOST_SYSTEM_SPREAD = 2,
	LONGEST_SWITCH_NS = 25000,
};

static uint64_t usable_ns(const struct tick *tick)
{
	return MIN(tick->ran_ns, LONGEST_GAP * tick_met_ns(tick));
}

/*
 * Within a burst, a tick stands for the time since the previous one. Across a sleep that would
 * favour the end of each burst, so those ticks weigh alike.
 */
static bool weighs_own_time(const struct tick *tick)
{
	return !tick->evidence.sleeps && !tick->evidence.is_system_only;
}

/* What the first tick of a burst weighs, over its worth. */
struct first_ticks {
	double if_early, otherwise;
};

static const struct first_ticks ALIKE = {1, 1};

/* After so short an interval, it lies near the start of its burst. */
static bool is_early(const struct tick *tick)
{
	return tick->ran_ns < tick_length_ns(tick);
}

/*
 * A busy scheduler starts many bursts just after a tick, and their beginnings are then missed.
 * First ticks make up for that time, apart from whole time slices that fell between ticks.
 *
 * Early ones lie a third of a tick into their burst on average, and the others up to a whole one.
 * Weighing them 3 to 2 brings that back to about the half of a fair sample. That does not hold if
 * many time slices were missed, which makes intervals long wherever they end.
 */
static struct first_ticks make_up_for_late_starts(struct ticks ticks)
{
	struct tick_count all = ticks_count(ticks), plain = {0};
	struct first_ticks first = ALIKE;
	double count = 0, early = 0;
	for (size_t i = 0; i < ticks.count; i++) {
		const struct tick *tick = ticks.at[i];
		if (weighs_own_time(tick))
			continue;
		count++;
		early += is_early(tick);
		if (tick->evidence.preemptions <= tick->evidence.met)
			tick_count_add(&plain, usable_ns(tick), tick_met_ns(tick));
	}
	if (plain.signals >= LEAST_TICKS && plain.ran_ns > plain.met_ns)
		first.if_early = first.otherwise = (double)plain.ran_ns / (double)plain.met_ns;
	if (5 * early > count && 5 * early < 3 * count && all.ran_ns < all.met_ns / 5 * 6) {
		first.if_early *= 3 * count / 5 / early;
		first.otherwise *= 2 * count / 5 / (count - early);
	}
	return first;
}

static double share_of(const struct tick *tick, const struct first_ticks *first)
{
	if (weighs_own_time(tick))
		return (double)usable_ns(tick);
	return (is_early(tick) ? first->if_early : first->otherwise) * (double)tick_met_ns(tick);
}

/* Returns how much of spare_ns it used. */
static uint64_t weigh(struct ticks ticks, enum tick_verdict verdict,
		      const struct first_ticks *first, uint64_t spare_ns)
{
	double shares = 0, ran_ns = 0, met_ns = (double)ticks_count(ticks).met_ns;
	for (size_t i = 0; i < ticks.count; i++) {
		shares += share_of(ticks.at[i], first);
		ran_ns += (double)usable_ns(ticks.at[i]);
	}
	double drawn_ns = fmin(fmax(shares - ran_ns, 0), (double)spare_ns);
	double scale = shares > 0 ? (ran_ns + drawn_ns) / shares : 0, kept = 1;
	if (ticks.at[0]->evidence.is_system_only && ran_ns > MOST_SYSTEM_SPREAD * met_ns)
		kept = MOST_SYSTEM_SPREAD * met_ns / ran_ns;
	/* Rounding the running sum keeps the total. */
	double sum_ns = 0.5;
	for (size_t i = 0; i < ticks.count; i++) {
		struct tick *tick = ticks.at[i];
		uint64_t before_ns = (uint64_t)sum_ns;
		sum_ns += scale * share_of(tick, first);
		uint64_t ns = (uint64_t)sum_ns - before_ns;
		tick->weight_ns = MIN((uint64_t)(kept * (double)ns), ns);
		tick->unplaced_ns = ns - tick->weight_ns + tick->ran_ns - usable_ns(tick);
		tick->verdict = verdict;
	}
	return (uint64_t)drawn_ns;
}

/*
 * No tick meets some microseconds of each sleep: interrupts are off during a switch, and an idle
 * CPU has stopped its tick. Sharing that time out would make all other code look slower. A larger
 * deficit is the work of a busy scheduler.
 */
static void set_switches_apart(struct ticks ticks)
{
	struct tick_count count = ticks_count(ticks);
	double sleeps = (double)ticks_sleeps(ticks), met_ns = (double)count.met_ns;
	double deficit_ns = (double)count.ran_ns - met_ns;
	if (deficit_ns * sqrt((double)ticks.count) <= 2 * met_ns ||
	    deficit_ns > fmin(sleeps * LONGEST_SWITCH_NS, met_ns))
		return;
	for (size_t i = 0; i < ticks.count; i++) {
		struct tick *tick = ticks.at[i];
		tick->switch_ns =
			MIN((uint64_t)(deficit_ns / sleeps * tick->evidence.sleeps), tick->ran_ns);
		tick->ran_ns -= tick->switch_ns;
	}
}

static void weigh_in_stretches(struct ticks ticks, bool needs_verdict)
{
	while (ticks.count) {
		struct ticks stretch = {.at = ticks.at,
					.count = ticks.count < 2 * STRETCH ? ticks.count : STRETCH};
		enum tick_verdict verdict = needs_verdict ? ticks_judge(stretch) : TICK_FAIR;
		bool is_crowded = verdict == TICK_CROWDED && !ticks.at[0]->evidence.is_system_only;
		struct first_ticks first = is_crowded ? make_up_for_late_starts(stretch) : ALIKE;
		weigh(stretch, verdict, &first, 0);
		ticks.at += stretch.count;
		ticks.count -= stretch.count;
	}
}

void ticks_weigh_thread(struct ticks ticks, struct ticks *pool)
{
	struct ticks in_long = {0}, in_short = {0};
	if (pool && (ticks.count >= LEAST_TICKS || ticks.at[0]->evidence.is_system_only))
		pool = NULL;
	for (size_t start = 0, end, number = 0; start < ticks.count; start = end) {
		uint64_t met = 1; /* the first may stand for ticks of earlier bursts */
		for (end = start + 1; end < ticks.count && !ticks.at[end]->evidence.sleeps; end++)
			met += ticks.at[end]->evidence.met;
		struct ticks *kind = pool ? pool : met >= ENOUGH_POINTS ? &in_long : &in_short;
		for (size_t i = start; i < end; i++) {
			ticks.at[i]->number = number += ticks.at[i]->evidence.elapsed;
			*vector_add(kind) = ticks.at[i];
		}
	}
	set_switches_apart(in_short);
	weigh_in_stretches(in_long, false);
	weigh_in_stretches(in_short, true);
	vector_free(&in_long);
	vector_free(&in_short);
}

uint64_t ticks_weigh_pool(struct ticks pool, uint64_t spare_ns)
{
	if (!pool.count)
		return 0;
	struct tick_count count = ticks_count(pool);
	count.ran_ns += MIN(spare_ns, count.met_ns - MIN(count.met_ns, count.ran_ns));
	return weigh(pool, ticks_judge_count(pool, &count), &ALIKE, spare_ns);
}
