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

/*
 * What the first tick of a burst stands for, over its worth. It is more than 1 if a busy scheduler
 * starts bursts just after a tick. Time slices that no tick met say nothing about that.
 */
static double first_tick_factor(struct ticks ticks)
{
	struct tick_count count = {0};
	for (size_t i = 0; i < ticks.count; i++) {
		const struct tick *tick = ticks.at[i];
		if (!weighs_own_time(tick) && tick->evidence.preemptions <= tick->evidence.met)
			tick_count_add(&count, usable_ns(tick), tick_met_ns(tick));
	}
	return count.signals < LEAST_TICKS || !count.ran_ns
		       ? 1
		       : (double)count.ran_ns / (double)count.met_ns;
}

static double share_of(const struct tick *tick, double factor)
{
	return weighs_own_time(tick) ? (double)usable_ns(tick) : factor * (double)tick_met_ns(tick);
}

/* Returns how much of spare_ns it used. */
static uint64_t weigh(struct ticks ticks, enum tick_verdict verdict, double factor,
		      uint64_t spare_ns)
{
	double shares = 0, ran_ns = 0, met_ns = (double)ticks_count(ticks).met_ns;
	for (size_t i = 0; i < ticks.count; i++) {
		shares += share_of(ticks.at[i], factor);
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
		sum_ns += scale * share_of(tick, factor);
		uint64_t ns = (uint64_t)sum_ns - before_ns;
		tick->weight_ns = MIN((uint64_t)(kept * (double)ns), ns);
		tick->unplaced_ns = ns - tick->weight_ns + tick->ran_ns - usable_ns(tick);
		tick->verdict = verdict;
	}
	return (uint64_t)drawn_ns;
}

static void weigh_in_stretches(struct ticks ticks, bool needs_verdict)
{
	while (ticks.count) {
		struct ticks stretch = {.at = ticks.at,
					.count = ticks.count < 2 * STRETCH ? ticks.count : STRETCH};
		weigh(stretch, needs_verdict ? ticks_judge(stretch) : TICK_FAIR,
		      first_tick_factor(stretch), 0);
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
		uint64_t met = ticks.at[start]->evidence.met;
		for (end = start + 1; end < ticks.count && !ticks.at[end]->evidence.sleeps; end++)
			met += ticks.at[end]->evidence.met;
		struct ticks *kind = pool ? pool : met >= ENOUGH_POINTS ? &in_long : &in_short;
		for (size_t i = start; i < end; i++) {
			ticks.at[i]->number = number += ticks.at[i]->evidence.elapsed;
			*vector_add(kind) = ticks.at[i];
		}
	}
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
	return weigh(pool, ticks_judge_count(&count), 1, spare_ns);
}
