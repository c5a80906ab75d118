#include "profile/ticks/verdict.h"

#include <math.h>
#include <sys/param.h>

#include "base/memory.h"

enum {
	MOST_DEFICIT = 8,   /* times the ticks' worth. Servers on a busy host reach 3 or 4 */
	LONGEST_CYCLE = 64, /* ticks */
	LEAST_ROUNDS = 16,
};

static size_t count_preempted(struct ticks ticks)
{
	size_t count = 0;
	for (size_t i = 0; i < ticks.count; i++)
		count += ticks.at[i]->evidence.preemptions > 0;
	return count;
}

/* A thread that is preempted all the time meets more or fewer ticks as its time slices fall. */
enum tick_verdict ticks_judge_count(struct ticks ticks, const struct tick_count *count)
{
	bool is_preempted = 2 * count_preempted(ticks) > ticks.count;
	if (!tick_count_is_uneven(count))
		return is_preempted ? TICK_CROWDED : TICK_FAIR;
	if (count->ran_ns > count->met_ns ? count->ran_ns / MOST_DEFICIT < count->met_ns
					  : is_preempted)
		return TICK_CROWDED;
	return TICK_IN_LOCKSTEP;
}

/* How a thread's ticks fall into a cycle of some length. */
struct cycle {
	double count;	       /* of rounds, without those of a pause */
	double met, met_twice; /* ticks, and ordered pairs of them at one place */
	double regular; /* the share of the time in which a place has the same sleeps each round */
};

static struct cycle fold_into_cycle(struct ticks ticks, unsigned length)
{
	struct place {
		double met, regular_ns, sleeps_a_round;
		uint64_t number, sleeps, ran_ns; /* at the latest visit */
	} places[LONGEST_CYCLE] = {0};
	struct cycle cycle = {0};
	uint64_t sleeps = 0, ran_ns = 0;
	for (size_t i = 0; i < ticks.count; i++) {
		const struct tick *tick = ticks.at[i];
		struct place *place = &places[(uint32_t)tick->number % length];
		double met = tick->evidence.met;
		sleeps += tick->evidence.sleeps;
		ran_ns += tick->ran_ns;
		cycle.count += fmin((double)tick->evidence.elapsed / length, met);
		cycle.met += met;
		cycle.met_twice += 2 * place->met * met;
		double rate = (double)((sleeps - place->sleeps) * length) /
			      (double)MAX(tick->number - place->number, 1);
		if (rate >= 1 && rate == floor(rate) && rate == place->sleeps_a_round)
			place->regular_ns += (double)(ran_ns - place->ran_ns);
		*place = (struct place){
			place->met + met, place->regular_ns, rate, tick->number, sleeps, ran_ns};
	}
	for (size_t i = 0; i < length && ran_ns; i++)
		cycle.regular += places[i].regular_ns / (double)ran_ns * places[i].met / cycle.met;
	return cycle;
}

/*
 * A paced thread is met at a few places of a cycle: in nearly every round, or at least after the
 * same number of sleeps in each. A loop that drifts through the tick is neither, in the long run.
 */
static bool is_paced(struct ticks ticks)
{
	size_t preempted = count_preempted(ticks);
	const double rare = 1.0 / ENOUGH_POINTS;
	/* One that hardly sleeps can drift without ever being missed. */
	uint64_t elapsed = ticks.at[ticks.count - 1]->number - ticks.at[0]->number;
	bool sleeps_much = (double)ticks_count(ticks).ran_ns <
			   (1 - 2 * rare) * (double)elapsed * (double)tick_length_ns(ticks.at[0]);
	for (unsigned length = 1; length <= LONGEST_CYCLE; length++) {
		struct cycle cycle = fold_into_cycle(ticks, length);
		/* A CPU quota makes a cycle too, but preempts the thread in each round. */
		if (cycle.count < LEAST_ROUNDS || (double)preempted > cycle.count / 2 ||
		    cycle.met >= ENOUGH_POINTS * cycle.count)
			break;
		if (cycle.met * cycle.met >= ENOUGH_POINTS * cycle.met_twice)
			continue;
		double missed_anywhere = 1 - cycle.met / cycle.count / length;
		double missed_again = 1 - cycle.met_twice / cycle.met / (cycle.count - 1);
		if ((missed_anywhere > rare && missed_again < missed_anywhere / 4) ||
		    (sleeps_much && cycle.regular > 1 - rare))
			return true;
	}
	return false;
}

/* Whether the first tick of a burst mostly has the stack that it had in the burst before. */
static bool stacks_agree(struct ticks ticks)
{
	size_t count = 0, agreeing = 0;
	uint32_t caller = UINT32_MAX;
	for (size_t i = 0; i < ticks.count; i++) {
		if (!ticks.at[i]->evidence.sleeps)
			continue;
		count++;
		agreeing += ticks.at[i]->caller == caller;
		caller = ticks.at[i]->caller;
	}
	return 2 * agreeing > count;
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
 * within the burst. Returns whether most of those moves are small. If ticks miss most of the
 * thread, it is enough that bursts are alike.
 */
static bool meet_one_point(struct ticks ticks, bool miss_most)
{
	/* Two random points of a range lie within a third of it with this chance. */
	const double near = 1.0 / 3, chance = 1 - (1 - near) * (1 - near);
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
		return false;
	qsort(spans, count, sizeof *spans, by_burst);
	double burst_ns = spans[count / 2].burst_ns;
	double range_ns = fmin(burst_ns, (double)tick_length_ns(ticks.at[0]));
	for (size_t i = 0; i < count; i++)
		small += spans[i].bursts * fabs(spans[i].burst_ns - burst_ns) < near * range_ns;
	double share = small / (double)count, error = sqrt(chance * (1 - chance) / (double)count);
	return share > (miss_most ? 0.6 : fmax(0.75, chance + 4 * error));
}

enum tick_verdict ticks_judge(struct ticks ticks)
{
	struct tick_count count = ticks_count(ticks);
	enum tick_verdict verdict = ticks_judge_count(ticks, &count);
	if (verdict == TICK_IN_LOCKSTEP || is_paced(ticks))
		return TICK_IN_LOCKSTEP;
	/* A loop that drifts through the tick has small moves too, but an even count. */
	bool is_suspect = verdict == TICK_CROWDED || count.ran_ns < count.met_ns / 10 * 9;
	bool miss_most = count.ran_ns > 2 * count.met_ns && tick_count_defies_chance(&count);
	if (is_suspect && stacks_agree(ticks) && meet_one_point(ticks, miss_most))
		return TICK_IN_LOCKSTEP;
	/* Of many bursts between two ticks, the scheduler moves only one. */
	uint64_t met = count.met_ns / tick_length_ns(ticks.at[0]);
	return ticks_sleeps(ticks) > ENOUGH_POINTS * met ? TICK_FAIR : verdict;
}
