#include "profile/ticks/verdict.h"

#include <math.h>

#include "base/memory.h"

enum {
	MOST_DEFICIT = 8,   /* times the ticks' worth. Servers on a busy host reach 3 or 4 */
	LONGEST_CYCLE = 64, /* ticks */
	LEAST_CYCLES = 16,
};

enum tick_verdict ticks_judge_count(const struct tick_count *count)
{
	if (!tick_count_is_uneven(count))
		return TICK_FAIR;
	bool is_deficit = count->ran_ns > count->met_ns;
	return is_deficit && count->ran_ns / MOST_DEFICIT < count->met_ns ? TICK_CROWDED
									  : TICK_IN_LOCKSTEP;
}

static size_t count_preempted(struct ticks ticks)
{
	size_t count = 0;
	for (size_t i = 0; i < ticks.count; i++)
		count += ticks.at[i]->evidence.preemptions > 0;
	return count;
}

/* Whether the thread is nearly always met at a few places in a cycle, and nearly never elsewhere.
 */
static bool repeats_in(struct ticks ticks, unsigned length, size_t preempted)
{
	double by_place[LONGEST_CYCLE] = {0}, met = 0, pairs = 0, cycles = 0;
	for (size_t i = 0; i < ticks.count; i++) {
		const struct tick_evidence *tick = &ticks.at[i]->evidence;
		double *here = &by_place[ticks.at[i]->number % length];
		pairs += 2 * *here * tick->met;
		*here += tick->met;
		met += tick->met;
		/* Cycles in which it was never met may be a pause. */
		cycles += fmin((double)tick->elapsed / length, tick->met);
	}
	/* A CPU quota makes a cycle too, but preempts the thread in each. */
	if (cycles < LEAST_CYCLES || met >= ENOUGH_POINTS * cycles ||
	    (double)preempted > cycles / 2)
		return false;
	/* The chance to miss it: anywhere, and at a place where another cycle met it. */
	double anywhere = 1 - met / cycles / length, again = 1 - pairs / met / (cycles - 1);
	return anywhere > 1.0 / ENOUGH_POINTS && again < anywhere / 4;
}

static bool repeats(struct ticks ticks, size_t preempted)
{
	for (unsigned length = 2; length <= LONGEST_CYCLE; length++)
		if (repeats_in(ticks, length, preempted))
			return true;
	return false;
}

static bool stacks_agree(struct ticks ticks)
{
	size_t count = 0;
	for (size_t i = 1; i < ticks.count; i++)
		count += ticks.at[i]->caller == ticks.at[i - 1]->caller;
	return 2 * count > ticks.count;
}

/* From the first tick of a burst to the first tick of a later one. */
struct span {
	double bursts, burst_ns;
};

static int by_burst(const void *left, const void *right)
{
	const struct span *a = left, *b = right;
	return (a->burst_ns > b->burst_ns) - (a->burst_ns < b->burst_ns);
}

/*
 * If bursts are alike, a span differs from a whole number of them by how far the tick has moved
 * within the burst. Returns by how many standard deviations too few of those moves are large for
 * ticks that fall at random. Bursts that vary make it negative.
 */
static double bunching(struct ticks ticks)
{
	/* Two random points of a range lie within a sixth of it with this chance. */
	const double near = 1.0 / 6, chance = 1 - (1 - near) * (1 - near);
	AUTO_FREE struct span *spans = xcalloc(ticks.count, sizeof *spans);
	size_t count = 0;
	double ran_ns = 0, small = 0;
	for (size_t i = 0; i < ticks.count; i++) {
		double bursts = ticks.at[i]->evidence.sleeps;
		ran_ns += (double)ticks.at[i]->ran_ns;
		if (bursts == 0)
			continue;
		spans[count++] = (struct span){bursts, ran_ns / bursts};
		ran_ns = 0;
	}
	if (!count)
		return -INFINITY;
	qsort(spans, count, sizeof *spans, by_burst);
	double burst_ns = spans[count / 2].burst_ns;
	double range_ns = fmin(burst_ns, (double)tick_length_ns(ticks.at[0]));
	for (size_t i = 0; i < count; i++)
		small += spans[i].bursts * fabs(spans[i].burst_ns - burst_ns) < near * range_ns;
	return (small - chance * (double)count) / sqrt(chance * (1 - chance) * (double)count);
}

enum tick_verdict ticks_judge(struct ticks ticks)
{
	struct tick_count count = ticks_count(ticks);
	enum tick_verdict verdict = ticks_judge_count(&count);
	size_t preempted = count_preempted(ticks);
	if (verdict == TICK_IN_LOCKSTEP || repeats(ticks, preempted))
		return TICK_IN_LOCKSTEP;
	if (2 * preempted > ticks.count)
		verdict = TICK_CROWDED;
	/* A loop that drifts through the tick has small moves too, but an even count. */
	bool is_suspect = verdict == TICK_CROWDED || count.ran_ns < count.met_ns / 10 * 9;
	/* If ticks miss most of it, bursts that are alike are proof enough. */
	double deviations =
		count.ran_ns > 2 * count.met_ns && tick_count_defies_chance(&count) ? 0 : 4;
	return is_suspect && stacks_agree(ticks) && bunching(ticks) > deviations ? TICK_IN_LOCKSTEP
										 : verdict;
}
