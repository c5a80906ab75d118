#include "engine/wall/account.h"

#include <string.h>

#include "base/sys.h"
#include "engine/window.h"
#include "self/record.h"

enum {
	UNIT_NS = 1000,
	WORTH_A_NOTE_NS = 10 * NS_PER_MS,
	WORTH_A_RECORD_NS = 50000,
};

struct event wall_event = {.name = "wall", .unit = LOG_UNIT_NS, .period = UNIT_NS};
atomic_size_t ledger_count, ledgers_open;
const char *_Atomic wall_obstacle;

LARGE static struct ledger *_Atomic ledgers[MAX_THREADS];
LARGE static struct stack no_stack;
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

void ledger_write_unplaced(struct ledger *ledger, int64_t kept_ns)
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
	ledger_write_unplaced(ledger, 0);
	ledger->queued_ns += atomic_exchange(&ledger->woken_ns, 0);
	write_delay(ledger, unknown_stack, 0, &ledger->queued_ns);
	int64_t unsampled_ns = MAX(ledger->unsampled_ns, 0);
	write_time(ledger, unknown_stack, (struct sample){.weight = unsampled_ns});
	ledger->unsampled_ns -= unsampled_ns;
}
