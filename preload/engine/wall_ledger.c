#include "engine/wall_ledger.h"

#include <string.h>

#include "engine/engine.h"
#include "engine/window.h"
#include "sample/log.h"
#include "sample/process.h"
#include "sample/record.h"
#include "sample/sys.h"

enum {
	UNIT_NS = 1000,
	MOST_UNPLACED_NS = 100 * NS_PER_MS,
	WORTH_A_NOTE_NS = 10 * NS_PER_MS,
	WORTH_A_RECORD_NS = 50000,
	CALM_SHARE = 16, /* a calm thread runs for less than one part in so many */
};

struct event wall_event = {.name = "wall", .unit = LOG_UNIT_NS, .period = UNIT_NS};
atomic_size_t ledger_count, ledgers_open;
const char *_Atomic wall_obstacle;

static struct ledger *_Atomic ledgers[MAX_THREADS];
static struct stack no_stack;
const struct stack *const unknown_stack = &no_stack;

struct ledger *ledger_at(size_t id)
{
	struct ledger *ledger = id < ledger_count ? ledgers[id] : NULL;
	return ledger && ledger->is_open ? ledger : NULL;
}

bool ledger_open(struct thread *thread)
{
	size_t id = thread->log.id, count = ledger_count;
	if (!ledgers[id])
		ledgers[id] = map_memory(sizeof(struct ledger));
	struct ledger *ledger = ledgers[id];
	if (!ledger || !lock_wait(&ledger->lock))
		return false;
	no_stack.depth = 1;
	memset(&ledger->tid, 0, offsetof(struct ledger, stack) - offsetof(struct ledger, tid));
	ledger->thread = thread;
	ledger->tid = thread->log.tid;
	ledger->is_counted = thread->started;
	struct sighting first = ledger_read_clocks(ledger);
	uint64_t now_ns = first.time_ns, cpu_ns = first.cpu_ns;
	ledger->start_ns = ledger->seen_ns = ledger->calm_since_ns = now_ns;
	ledger->window_ns = window_clock_ns(now_ns);
	ledger->cpu_ns = cpu_ns;
	ledger->unsampled_ns = thread->is_new && window_covers(now_ns) ? cpu_ns : 0;
	ledger->switches = (struct switches){.voluntary = thread->is_new ? 0 : -1,
					     .off_cpu_ns = now_ns - cpu_ns};
	ledger->is_open = true;
	ledgers_open += ledger->is_counted;
	lock_release(&ledger->lock);
	while (count <= id && !atomic_compare_exchange_weak(&ledger_count, &count, id + 1)) {
	}
	return true;
}

void ledger_close(struct ledger *ledger)
{
	/* Whoever holds the lock may still write in the thread's name. */
	ledger->is_open = false;
	ledgers_open -= ledger->is_counted;
	if (lock_wait(&ledger->lock))
		lock_release(&ledger->lock);
}

void ledgers_after_fork(void)
{
	for (size_t id = 0; id < MAX_THREADS && (id < ledger_count || ledgers[id]); id++)
		if (ledgers[id]) {
			lock_reset(&ledgers[id]->lock);
			ledgers[id]->is_open = false;
		}
	ledgers_open = 0;
	wall_event.status = LOG_EVENT_OK;
	wall_event.note = NULL;
	wall_obstacle = NULL;
}

struct sighting ledger_read_clocks(const struct ledger *ledger)
{
	enum { THREADS_SCHEDULER_CLOCK = 6 };
	uint64_t cpu_ns = clock_ns(~(unsigned)ledger->tid << 3 | THREADS_SCHEDULER_CLOCK);
	return (struct sighting){.time_ns = clock_ns(CLOCK_MONOTONIC), .cpu_ns = cpu_ns};
}

static void note_obstacle(void)
{
	const char *obstacle = wall_obstacle;
	if (!obstacle || obstacle == wall_event.note || !log_lock())
		return;
	wall_event.status = LOG_EVENT_DEGRADED;
	wall_event.note = obstacle;
	definitions_changed();
	log_unlock();
}

/* sample.weight is in nanoseconds here. */
static void write_time(struct ledger *ledger, const struct stack *stack, struct sample sample)
{
	if (stack->depth == 1 && !stack->frames[0] && sample.activity == LOG_BLOCKED &&
	    sample.weight >= WORTH_A_NOTE_NS)
		note_obstacle();
	sample.event = &wall_event;
	sample.time_ns = sample.time_ns ?: window_latest_ns(ledger->seen_ns);
	sample.weight = (sample.weight + UNIT_NS / 2) / UNIT_NS;
	if (sample.weight)
		record_sample(&ledger->thread->log, &sample, stack);
}

static void write_delay(struct ledger *ledger, const struct stack *stack, uint64_t time_ns,
			_Atomic uint64_t *delay_ns)
{
	if (*delay_ns >= WORTH_A_RECORD_NS)
		write_time(ledger, stack,
			   (struct sample){.time_ns = time_ns,
					   .weight = atomic_exchange(delay_ns, 0),
					   .activity = LOG_RUNNABLE});
}

void ledger_write_running(struct ledger *ledger, uint64_t time_ns, uint64_t ran_ns,
			  const struct tick *tick)
{
	ledger->unsampled_ns -= ran_ns;
	write_delay(ledger, &ledger->thread->stack, time_ns - ran_ns, &ledger->queued_ns);
	write_time(ledger, &ledger->thread->stack,
		   (struct sample){.time_ns = time_ns,
				   .weight = ran_ns,
				   .activity = tick->activity,
				   .cause = tick->cause});
}

void ledger_write_wait(struct ledger *ledger)
{
	write_time(ledger, &ledger->stack,
		   (struct sample){.weight = ledger->unwritten_ns,
				   .activity = LOG_BLOCKED,
				   .cause = ledger->cause});
	ledger->unwritten_ns = 0;
	if (ledger->is_waiting)
		write_delay(ledger, &ledger->stack, 0, &ledger->woken_ns);
}

static void write_unplaced(struct ledger *ledger, int64_t kept_ns)
{
	if (ledger->unplaced_ns <= kept_ns)
		return;
	write_time(ledger, unknown_stack,
		   (struct sample){.weight = ledger->unplaced_ns - kept_ns,
				   .activity = LOG_BLOCKED,
				   .cause = LOG_CAUSE_UNKNOWN_SYSCALL});
	ledger->unplaced_ns = kept_ns;
}

void ledger_write_all(struct ledger *ledger)
{
	ledger_write_wait(ledger);
	write_unplaced(ledger, 0);
	ledger->queued_ns += atomic_exchange(&ledger->woken_ns, 0);
	write_delay(ledger, unknown_stack, 0, &ledger->queued_ns);
	int64_t unsampled_ns = MAX(ledger->unsampled_ns, 0);
	write_time(ledger, unknown_stack, (struct sample){.weight = MAX(unsampled_ns, 0)});
	ledger->unsampled_ns -= unsampled_ns;
}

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
	int64_t period_ns = NS_PER_S / process.settings.frequency;
	int64_t short_by_ns = period_ns - MIN(ledger->waited_ns, (uint64_t)period_ns);
	place(ledger, MAX(ledger->unplaced_ns, 0) / 2048 * (1024 * short_by_ns / period_ns));
	ledger_write_wait(ledger);
	ledger->is_waiting = false;
}

static void begin_wait(struct ledger *ledger, const struct sighting *sighting)
{
	const struct stack *stack = sighting->stack;
	memcpy(&ledger->stack, stack,
	       (const char *)(stack->frames + stack->depth) - (const char *)stack);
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
		write_unplaced(ledger, sighting->delay_ns ? off_cpu_ns : 0);
}
