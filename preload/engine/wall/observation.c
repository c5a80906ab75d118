/* Shares the time between two sightings of a thread out among its waits. */
#include <string.h>

#include "base/sys.h"
#include "engine/wall/account.h"
#include "engine/window.h"
#include "self/process.h"

enum {
	MOST_UNPLACED_NS = 100 * NS_PER_MS,
	CALM_SHARE = 16, /* a calm thread runs for less than one part in so many */
};

/* Gives the wait in progress up to claim_ns. A debt of the thread's is taken back from it. */
static void place(struct ledger *ledger, int64_t claim_ns)
{
	int64_t amount_ns = MAX(MIN(claim_ns, ledger->unplaced_ns), -(int64_t)ledger->unwritten_ns);
	ledger->unplaced_ns -= amount_ns;
	ledger->unwritten_ns += amount_ns;
	ledger->waited_ns += amount_ns;
}

/* The shorter a wait is than the watcher's period, the more of its kind have gone unseen. */
static void end_wait(struct ledger *ledger)
{
	int64_t period_ns = process_period_ns();
	int64_t short_by_ns = period_ns - MIN(ledger->waited_ns, (uint64_t)period_ns);
	place(ledger, MAX(ledger->unplaced_ns, 0) / 2048 * (1024 * short_by_ns / period_ns));
	ledger_write_wait(ledger);
	ledger->is_waiting = false;
}

static void begin_wait(struct ledger *ledger, const struct sighting *sighting)
{
	const struct stack *stack = sighting->stack;
	memcpy(&ledger->stack, stack, offsetof(struct stack, memo));
	memcpy(ledger->stack.frames, stack->frames, stack->depth * sizeof *stack->frames);
	ledger->cause = sighting->cause;
	ledger->waited_ns = 0;
	ledger->is_waiting = true;
}

static bool is_same_wait(const struct ledger *ledger, const struct sighting *sighting)
{
	const struct stack *stack = sighting->stack;
	return stack && sighting->cause == ledger->cause && stack->depth == ledger->stack.depth &&
	       !memcmp(stack->frames, ledger->stack.frames, stack->depth * sizeof *stack->frames);
}

/* Each of the two counts of waiting for a CPU misses some of it. */
static int64_t new_delay_ns(struct ledger *ledger, const struct sighting *sighting)
{
	/* What the scheduler has at first is mostly from before the ledger was opened. */
	ledger->first_delay_ns = ledger->first_delay_ns ?: sighting->delay_ns;
	int64_t total_ns = sighting->delay_ns - ledger->first_delay_ns;
	total_ns = MAX(total_ns, ledger->preempted_ns);
	int64_t growth_ns = MAX(total_ns - (int64_t)ledger->delay_ns, 0);
	ledger->delay_ns += growth_ns;
	return growth_ns;
}

/* What the clocks have gained between two sightings, as far as the window was open. */
struct interval {
	int64_t length_ns, ran_ns, delay_ns;
};

static struct interval advance_clocks(struct ledger *ledger, const struct sighting *sighting)
{
	uint64_t window_ns = MAX(window_clock_ns(sighting->time_ns), ledger->window_ns);
	int64_t real_ns = sighting->time_ns - ledger->seen_ns;
	struct interval gained = {MIN((int64_t)(window_ns - ledger->window_ns), real_ns),
				  sighting->cpu_ns - ledger->cpu_ns,
				  new_delay_ns(ledger, sighting)};
	if (gained.length_ns < real_ns) {
		double share = (double)gained.length_ns / (double)real_ns;
		gained.ran_ns = (int64_t)(share * (double)gained.ran_ns);
		gained.delay_ns = (int64_t)(share * (double)gained.delay_ns);
	}
	ledger->seen_ns = sighting->time_ns;
	ledger->window_ns = window_ns;
	ledger->cpu_ns = sighting->cpu_ns;
	return gained;
}

void ledger_enter(struct ledger *ledger, const struct sighting *sighting)
{
	if (sighting->time_ns <= ledger->seen_ns || sighting->cpu_ns < ledger->cpu_ns)
		return;
	bool was_waiting = ledger->is_waiting;
	bool goes_on = was_waiting &&
		       (sighting->cpu_ns == ledger->cpu_ns || is_same_wait(ledger, sighting));
	struct interval gained = advance_clocks(ledger, sighting);
	int64_t off_cpu_ns = MAX(gained.length_ns - gained.ran_ns, 0);
	int64_t claim_ns = MAX(off_cpu_ns - gained.delay_ns, 0);
	ledger->unplaced_ns += gained.length_ns - gained.ran_ns - gained.delay_ns;
	ledger->unsampled_ns += gained.ran_ns;
	int64_t woken_ns =
		was_waiting ? gained.delay_ns : gained.delay_ns / 100 * ledger->woken_percent;
	ledger->woken_ns += woken_ns;
	ledger->queued_ns += gained.delay_ns - woken_ns;
	if (!goes_on || gained.ran_ns > gained.length_ns / CALM_SHARE)
		ledger->calm_since_ns = sighting->time_ns;

	if (was_waiting && !goes_on)
		claim_ns = sighting->is_unwatched ? 0 : sighting->stack ? claim_ns / 2 : claim_ns;
	if (was_waiting)
		place(ledger, claim_ns);
	if (was_waiting && !goes_on)
		end_wait(ledger);
	if (sighting->stack && !goes_on) {
		begin_wait(ledger, sighting);
		place(ledger, claim_ns);
	}
	/* The scheduler does not count a wait for a CPU until it is over. */
	if (gained.ran_ns && ledger->unplaced_ns > MOST_UNPLACED_NS)
		ledger_write_unplaced(ledger, sighting->delay_ns ? off_cpu_ns : 0);
}
