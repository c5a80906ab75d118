/* Shares the time between two observations of a thread out among its waits. */
#include <string.h>

#include "base/sys.h"
#include "engine/wall/account.h"
#include "engine/window.h"
#include "self/process.h"

enum {
	MOST_UNPLACED_NS = 100 * NS_PER_MS,
	IDLE_SHARE = 16, /* an idle thread runs for less than one part in so many */
};

/* Gives the wait in progress up to claim_ns. A debt of the thread's is taken back from it. */
static void place(struct account *account, int64_t claim_ns)
{
	int64_t amount_ns =
		MAX(MIN(claim_ns, account->unplaced_ns), -(int64_t)account->unwritten_ns);
	account->unplaced_ns -= amount_ns;
	account->unwritten_ns += amount_ns;
	account->waited_ns += amount_ns;
}

/* The shorter a wait is than the watcher's period, the more of its kind have gone unseen. */
static void end_wait(struct account *account)
{
	int64_t period_ns = process_period_ns();
	int64_t short_by_ns = period_ns - MIN(account->waited_ns, (uint64_t)period_ns);
	place(account, MAX(account->unplaced_ns, 0) / 2048 * (1024 * short_by_ns / period_ns));
	account_write_wait(account);
	account->is_waiting = false;
}

static void begin_wait(struct account *account, const struct observation *observation)
{
	const struct stack *stack = observation->stack;
	memcpy(&account->stack, stack, offsetof(struct stack, memo));
	memcpy(account->stack.frames, stack->frames, stack->depth * sizeof *stack->frames);
	account->cause = observation->cause;
	account->futex = observation->futex;
	account->waited_ns = 0;
	account->is_waiting = true;
}

static bool is_same_wait(const struct account *account, const struct observation *observation)
{
	const struct stack *stack = observation->stack;
	return stack && observation->cause == account->cause &&
	       observation->futex == account->futex && stack->depth == account->stack.depth &&
	       !memcmp(stack->frames, account->stack.frames, stack->depth * sizeof *stack->frames);
}

/* Each of the two counts of waiting for a CPU misses some of it. */
static int64_t new_delay_ns(struct account *account, const struct observation *observation)
{
	/* What the scheduler has at first is mostly from before the account was opened. */
	account->first_delay_ns = account->first_delay_ns ?: observation->delay_ns;
	int64_t total_ns = observation->delay_ns - account->first_delay_ns;
	total_ns = MAX(total_ns, account->preempted_ns);
	int64_t growth_ns = MAX(total_ns - (int64_t)account->delay_ns, 0);
	account->delay_ns += growth_ns;
	return growth_ns;
}

/* What the clocks have gained between two observations, as far as the window was open. */
struct interval {
	int64_t length_ns, ran_ns, delay_ns;
};

static struct interval advance_clocks(struct account *account,
				      const struct observation *observation)
{
	uint64_t window_ns = MAX(window_clock_ns(observation->time_ns), account->window_ns);
	int64_t real_ns = observation->time_ns - account->seen_ns;
	struct interval gained = {MIN((int64_t)(window_ns - account->window_ns), real_ns),
				  observation->cpu_ns - account->cpu_ns,
				  new_delay_ns(account, observation)};
	if (gained.length_ns < real_ns) {
		double share = (double)gained.length_ns / (double)real_ns;
		gained.ran_ns = (int64_t)(share * (double)gained.ran_ns);
		gained.delay_ns = (int64_t)(share * (double)gained.delay_ns);
	}
	account->seen_ns = observation->time_ns;
	account->window_ns = window_ns;
	account->cpu_ns = observation->cpu_ns;
	return gained;
}

void account_observe(struct account *account, const struct observation *observation)
{
	if (observation->time_ns <= account->seen_ns || observation->cpu_ns < account->cpu_ns)
		return;
	bool was_waiting = account->is_waiting;
	bool goes_on = was_waiting && (observation->cpu_ns == account->cpu_ns ||
				       is_same_wait(account, observation));
	struct interval gained = advance_clocks(account, observation);
	int64_t off_cpu_ns = MAX(gained.length_ns - gained.ran_ns, 0);
	int64_t claim_ns = MAX(off_cpu_ns - gained.delay_ns, 0);
	account->unplaced_ns += gained.length_ns - gained.ran_ns - gained.delay_ns;
	account->unsampled_ns += gained.ran_ns;
	int64_t woken_ns =
		was_waiting ? gained.delay_ns : gained.delay_ns / 100 * account->woken_percent;
	account->woken_ns += woken_ns;
	account->queued_ns += gained.delay_ns - woken_ns;
	if (!goes_on || gained.ran_ns > gained.length_ns / IDLE_SHARE)
		account->idle_since_ns = observation->time_ns;

	if (was_waiting && !goes_on)
		claim_ns = observation->is_unwatched ? 0
			   : observation->stack	     ? claim_ns / 2
						     : claim_ns;
	if (was_waiting)
		place(account, claim_ns);
	if (was_waiting && !goes_on)
		end_wait(account);
	if (observation->stack && !goes_on) {
		begin_wait(account, observation);
		place(account, claim_ns);
	}
	/* The scheduler does not count a wait for a CPU until it is over. */
	if (gained.ran_ns && !observation->is_interim && account->unplaced_ns > MOST_UNPLACED_NS)
		account_write_unplaced(account, observation->delay_ns ? off_cpu_ns : 0);
}
