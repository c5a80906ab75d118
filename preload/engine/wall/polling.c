#include "engine/wall/polling.h"

#include <linux/futex.h>
#include <string.h>

#include "base/sys.h"
#include "base/text.h"
#include "engine/wall/account.h"
#include "engine/window.h"
#include "self/own_tasks.h"
#include "self/process.h"
#include "self/record.h"

enum {
	/* Looks at a calm thread are at most this far apart, by the number of threads. */
	LEAST_GAP_NS = 70 * NS_PER_MS,
	GAP_PER_THREAD_NS = NS_PER_MS,
	MOST_GAP_NS = 500 * NS_PER_MS,
	/* Likewise the records of a wait in progress. */
	LEAST_UNWRITTEN_NS = 100 * NS_PER_MS,
	UNWRITTEN_PER_THREAD_NS = 10 * NS_PER_MS,
	UNWRITTEN_SHARE = 8,

	CPU_SHARE = 10,		    /* the watcher takes at most one part in so many of a CPU, */
	BURST_NS = 100 * NS_PER_MS, /* apart from this much */
	CHORES_NS = 100 * NS_PER_MS,
	CLOSED_WINDOW_NS = 10 * NS_PER_MS,
};

#define HIDDEN                                                                                     \
	"some waits have no stack, because /proc hides them once a process has changed its user "  \
	"or made itself undumpable; start the program as that user"

LARGE static _Atomic uint64_t due_ns[MAX_THREADS];
static _Atomic uint64_t next_round_ns;
static atomic_int bell;
LARGE static struct stack stack;

/* A thread that has run meanwhile may have changed or unmapped its stack under the walk. */
static void find_position(const struct ledger *ledger, struct sighting *sighting)
{
	struct task_position position;
	enum task_state state = task_read_position(ledger->tid, &position);
	bool has_delay = task_read_delay(ledger->tid, &sighting->delay_ns);
	sighting->delay_ns += has_delay;
	if (state == TASK_HIDDEN && sighting->cpu_ns == ledger->cpu_ns) {
		wall_obstacle = HIDDEN;
		sighting->stack = unknown_stack;
		sighting->cause = LOG_CAUSE_UNKNOWN_SYSCALL;
	}
	if (state != TASK_BLOCKED || thread_works_at(ledger->thread, position.sp))
		return;
	wall_obstacle = NULL;
	unwind_from_outside(&position, ledger->thread->bounds.top,
			    (uint64_t)ledger->thread->routine, ledger->thread->handle, &stack);
	if (ledger_read_clocks(ledger).cpu_ns != sighting->cpu_ns)
		return;
	sighting->stack = &stack;
	sighting->cause =
		position.syscall < 0 ? LOG_CAUSE_OTHER : LOG_CAUSE_SYSCALL + position.syscall;
}

/* A thread that never runs takes no sample, with which it would tell its name. */
static void refresh_name(struct ledger *ledger)
{
	struct writer_thread *log = &ledger->thread->log;
	char name[sizeof log->name];
	if (ledger->seen_ns < ledger->next_name_ns)
		return;
	ledger->next_name_ns = ledger->seen_ns + 2 * (ledger->seen_ns - ledger->start_ns);
	if (!task_read_name(ledger->tid, name) || !memcmp(name, log->name, sizeof name) ||
	    !log_lock())
		return;
	memcpy(log->name, name, sizeof name);
	log->epoch = 0;
	log_unlock();
}

static bool is_worth_writing(const struct ledger *ledger)
{
	uint64_t most_ns =
		MIN(ledger->waited_ns / UNWRITTEN_SHARE, ledgers_open * UNWRITTEN_PER_THREAD_NS);
	uint64_t least_ns = MIN(MAX(ledger->seen_ns - process.start_ns, 200 * NS_PER_MS) /
					(2 * UNWRITTEN_SHARE),
				LEAST_UNWRITTEN_NS);
	return ledger->unwritten_ns >= MAX(most_ns, least_ns);
}

/* A power of two of periods, so that calm threads fall due together. The main thread is never one
 * of a crowd. */
static uint64_t gap_ns(const struct ledger *ledger)
{
	uint64_t count = ledger->tid == process.pid ? 1 : MAX(ledgers_open, 1);
	uint64_t looks_per_doubling = MIN(MAX(2048 / count, 4), 64);
	uint64_t gap = MIN((ledger->seen_ns - ledger->calm_since_ns) / looks_per_doubling,
			   MIN(MAX(count * GAP_PER_THREAD_NS, LEAST_GAP_NS), MOST_GAP_NS));
	return process_period_ns() << (63 - __builtin_clzll(gap / process_period_ns() | 1));
}

/* Returns when the next look is due. */
static uint64_t look_at(struct ledger *ledger, bool must_write)
{
	uint64_t start_ns = ledger->start_ns;
	struct sighting sighting = ledger_read_clocks(ledger);
	if (sighting.cpu_ns && (!ledger->is_waiting || sighting.cpu_ns != ledger->cpu_ns))
		find_position(ledger, &sighting);
	if (!lock_try(&ledger->lock))
		return sighting.time_ns;
	if (ledger->is_open && ledger->start_ns == start_ns && sighting.cpu_ns) {
		if (ledger->is_waiting)
			refresh_name(ledger);
		ledger_enter(ledger, &sighting);
		if (must_write || is_worth_writing(ledger))
			ledger_write_wait(ledger);
	}
	uint64_t gap = sighting.cpu_ns ? gap_ns(ledger) : MOST_GAP_NS;
	lock_release(&ledger->lock);
	return (sighting.time_ns / gap + 1) * gap;
}

/* Returns when the next round is due. */
static uint64_t look_at_all(uint64_t now_ns, bool must_write, const atomic_bool *must_stop)
{
	uint64_t next_ns = now_ns + MOST_GAP_NS;
	for (size_t id = 0; id < ledger_count && !*must_stop; id++) {
		uint64_t due = due_ns[id];
		if (due <= now_ns || must_write) {
			struct ledger *ledger = ledger_at(id);
			uint64_t later = ledger ? look_at(ledger, must_write) : UINT64_MAX;
			due = atomic_compare_exchange_strong(&due_ns[id], &due, later) ? later
										       : due;
			/* It may have been hastened just as we found it closed. */
			if (!ledger && ledger_at(id))
				due_ns[id] = due = 0;
		}
		next_ns = MIN(next_ns, due);
	}
	return next_ns;
}

/* The earliest time at which the watcher's share of a CPU allows another round. */
static uint64_t affordable_ns(uint64_t now_ns)
{
	static uint64_t spent_ns, paid_until_ns;
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t cost_ns = cpu_ns - (cpu_ns < spent_ns ? 0 : spent_ns);
	spent_ns = cpu_ns;
	paid_until_ns = MAX(paid_until_ns, now_ns) + cost_ns * CPU_SHARE;
	return paid_until_ns - MIN(paid_until_ns, (uint64_t)BURST_NS * CPU_SHARE);
}

static bool sleep_until(uint64_t time_ns, int rung)
{
	struct timespec deadline = ns_timespec(time_ns);
	long result = sys(SYS_futex, &bell, FUTEX_WAIT_BITSET_PRIVATE, rung, &deadline, 0,
			  FUTEX_BITSET_MATCH_ANY);
	return !result || result == -ETIMEDOUT || result == -EAGAIN || result == -EINTR;
}

bool rounds_do_next(const atomic_bool *must_stop)
{
	static uint64_t chores_ns;
	static bool was_idle;
	int rung = bell;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), next_ns = now_ns + CLOSED_WINDOW_NS;
	next_round_ns = UINT64_MAX;
	window_advance(now_ns);
	bool is_idle = window_is_idle(now_ns);
	if (!is_idle || !was_idle)
		next_ns = look_at_all(now_ns, is_idle, must_stop);
	was_idle = is_idle;
	if (now_ns >= chores_ns && !*must_stop) {
		chores_ns = now_ns + CHORES_NS;
		record_chores(now_ns);
	}

	/* Chance keeps the looks out of step with a program that has a period of its own. */
	uint64_t period_ns = process_period_ns();
	uint64_t chance_ns = hash_mix(0, now_ns) % MIN(period_ns, MOST_GAP_NS);
	uint64_t soonest_ns = affordable_ns(now_ns);
	soonest_ns = MAX(soonest_ns, (now_ns / period_ns + 1) * period_ns) + chance_ns;
	next_round_ns = next_ns = MAX(next_ns + chance_ns, soonest_ns);
	while (!*must_stop && clock_ns(CLOCK_MONOTONIC) < next_ns) {
		if (!sleep_until(next_ns, rung))
			return false;
		if (rung != bell) {
			next_round_ns = 0;
			next_ns = soonest_ns;
			rung = bell;
		}
	}
	return true;
}

void rounds_interrupt(void)
{
	bell++;
	sys(SYS_futex, &bell, FUTEX_WAKE_PRIVATE, 1);
}

bool rounds_are_slow(size_t id, uint64_t now_ns)
{
	return due_ns[id] > now_ns + 2 * process_period_ns();
}

void rounds_hasten(size_t id)
{
	due_ns[id] = 0;
	if (next_round_ns > clock_ns(CLOCK_MONOTONIC) + 2 * process_period_ns())
		rounds_interrupt();
}
