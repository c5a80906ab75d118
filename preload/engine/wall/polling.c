#include "engine/wall/polling.h"

#include <linux/futex.h>
#include <string.h>

#include "base/sys.h"
#include "base/text.h"
#include "engine/wall/account.h"
#include "engine/wall/mutexes.h"
#include "engine/window.h"
#include "self/own_tasks.h"
#include "self/process.h"
#include "self/record.h"

enum {
	/* Polls of an idle thread are at most this far apart, by the number of threads. */
	LEAST_GAP_NS = 70 * NS_PER_MS,
	GAP_PER_THREAD_NS = NS_PER_MS,
	MOST_GAP_NS = 500 * NS_PER_MS,
	/* Likewise the records of a wait in progress. */
	LEAST_UNWRITTEN_NS = 100 * NS_PER_MS,
	UNWRITTEN_PER_THREAD_NS = 10 * NS_PER_MS,
	UNWRITTEN_SHARE = 8,

	CPU_SHARE = 10,		    /* the watcher takes at most one part in so many of a CPU, */
	BURST_NS = 100 * NS_PER_MS, /* apart from this much */
	WORTH_A_RECORD_NS = 2 * NS_PER_MS,
	CHORES_NS = 100 * NS_PER_MS,
	CLOSED_WINDOW_NS = 10 * NS_PER_MS,
};

#define HIDDEN                                                                                     \
	"some waits have no stack, because /proc hides them once a process has changed its user "  \
	"or made itself undumpable; start the program as that user"

LARGE static _Atomic uint64_t due_ns[MAX_THREADS];
static _Atomic uint64_t next_pass_ns;
static atomic_int wakeups;
LARGE static struct stack stack;

/* A thread that has run meanwhile may have changed or unmapped its stack under the walk. */
static void find_position(const struct account *account, struct observation *observation)
{
	struct task_position position;
	enum task_state state = task_read_position(account->tid, &position);
	bool has_delay = task_read_delay(account->tid, &observation->delay_ns);
	observation->delay_ns += has_delay;
	if (state == TASK_HIDDEN && observation->cpu_ns == account->cpu_ns) {
		wall_obstacle = HIDDEN;
		observation->stack = unknown_stack;
		observation->cause = LOG_CAUSE_UNKNOWN_SYSCALL;
	}
	if (state != TASK_BLOCKED || thread_works_at(account->thread, position.sp))
		return;
	wall_obstacle = NULL;
	unwind_from_outside(&position, account->thread->bounds.top,
			    (uint64_t)account->thread->routine, account->thread->handle, &stack);
	if (account_read_clocks(account).cpu_ns != observation->cpu_ns)
		return;
	observation->stack = &stack;
	observation->cause =
		position.syscall < 0 ? LOG_CAUSE_OTHER : LOG_CAUSE_SYSCALL + position.syscall;
	observation->futex = awaited_futex(&position);
	mutexes_note_waiter(&position, &stack, observation->time_ns);
}

/* A thread that never runs takes no sample, with which it would tell its name. */
static void refresh_name(struct account *account)
{
	struct writer_thread *log = &account->thread->log;
	char name[sizeof log->name];
	if (account->seen_ns < account->next_name_ns)
		return;
	account->next_name_ns = account->seen_ns + 2 * (account->seen_ns - account->start_ns);
	if (!task_read_name(account->tid, name) || !memcmp(name, log->name, sizeof name) ||
	    !log_lock())
		return;
	memcpy(log->name, name, sizeof name);
	log->epoch = 0;
	log_unlock();
}

static bool is_worth_writing(const struct account *account)
{
	uint64_t most_ns =
		MIN(account->waited_ns / UNWRITTEN_SHARE, open_accounts * UNWRITTEN_PER_THREAD_NS);
	uint64_t least_ns = MIN(MAX(account->seen_ns - process.start_ns, 200 * NS_PER_MS) /
					(2 * UNWRITTEN_SHARE),
				LEAST_UNWRITTEN_NS);
	return account->unwritten_ns >= MAX(most_ns, least_ns);
}

/* A power of two of periods, so that idle threads fall due together. The main thread is never one
 * of a crowd. */
static uint64_t gap_ns(const struct account *account)
{
	uint64_t count = account->tid == process.pid ? 1 : MAX(open_accounts, 1);
	uint64_t polls_per_doubling = MIN(MAX(2048 / count, 4), 64);
	uint64_t gap = MIN((account->seen_ns - account->idle_since_ns) / polls_per_doubling,
			   MIN(MAX(count * GAP_PER_THREAD_NS, LEAST_GAP_NS), MOST_GAP_NS));
	return process_period_ns() << (63 - __builtin_clzll(gap / process_period_ns() | 1));
}

/* Returns when the next poll is due. */
static uint64_t poll_thread(struct account *account, bool must_write)
{
	uint64_t start_ns = account->start_ns;
	struct observation observation = account_read_clocks(account);
	if (observation.cpu_ns && (!account->is_waiting || observation.cpu_ns != account->cpu_ns))
		find_position(account, &observation);
	if (!lock_try(&account->lock))
		return observation.time_ns;
	if (account->is_open && account->start_ns == start_ns && observation.cpu_ns) {
		if (account->is_waiting)
			refresh_name(account);
		uint64_t seen_ns = account->seen_ns;
		account_observe(account, &observation);
		if (account->is_waiting && account->stack.frames[0]) {
			mutexes_renew(account->futex, account->seen_ns);
			mutexes_sample_blocked(account, account->seen_ns - seen_ns,
					       observation.stack);
		}
		if (must_write || is_worth_writing(account))
			account_write_wait(account);
	}
	uint64_t gap = observation.cpu_ns ? gap_ns(account) : MOST_GAP_NS;
	lock_release(&account->lock);
	return (observation.time_ns / gap + 1) * gap;
}

/* Returns when the next pass is due. */
static uint64_t poll_all(uint64_t now_ns, bool must_write, const atomic_bool *must_stop)
{
	uint64_t next_ns = now_ns + MOST_GAP_NS;
	for (size_t id = 0; id < account_count && !*must_stop; id++) {
		uint64_t due = due_ns[id];
		if (due <= now_ns || must_write) {
			struct account *account = account_at(id);
			uint64_t later = account ? poll_thread(account, must_write) : UINT64_MAX;
			due = atomic_compare_exchange_strong(&due_ns[id], &due, later) ? later
										       : due;
			/* It may have been hastened just as we found it closed. */
			if (!account && account_at(id))
				due_ns[id] = due = 0;
		}
		next_ns = MIN(next_ns, due);
	}
	return next_ns;
}

/* The watcher takes no samples, so it reports its own CPU time. */
static void write_own_time(uint64_t now_ns)
{
	static uint64_t written_ns;
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t new_ns = cpu_ns - (cpu_ns < written_ns ? 0 : written_ns);
	bool is_recorded = window_is_open() && process_wants_event("cpu");
	if (is_recorded && new_ns < WORTH_A_RECORD_NS)
		return;
	if (is_recorded)
		record_unplaced(NULL, now_ns, LOG_UNPLACED_WATCHER, new_ns);
	written_ns = cpu_ns;
}

/* The earliest time at which the watcher's share of a CPU allows another pass. */
static uint64_t affordable_ns(uint64_t now_ns)
{
	static uint64_t spent_ns, paid_until_ns;
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t cost_ns = cpu_ns - (cpu_ns < spent_ns ? 0 : spent_ns);
	spent_ns = cpu_ns;
	paid_until_ns = MAX(paid_until_ns, now_ns) + cost_ns * CPU_SHARE;
	return paid_until_ns - MIN(paid_until_ns, (uint64_t)BURST_NS * CPU_SHARE);
}

static bool sleep_until(uint64_t time_ns, int seen_wakeups)
{
	struct timespec deadline = ns_timespec(time_ns + monotonic_offset_ns);
	long result = sys(SYS_futex, &wakeups, FUTEX_WAIT_BITSET_PRIVATE, seen_wakeups, &deadline,
			  0, FUTEX_BITSET_MATCH_ANY);
	return !result || result == -ETIMEDOUT || result == -EAGAIN || result == -EINTR;
}

bool polling_run_pass(const atomic_bool *must_stop)
{
	static uint64_t chores_ns;
	static bool was_idle;
	int seen_wakeups = wakeups;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), next_ns = now_ns + CLOSED_WINDOW_NS;
	next_pass_ns = UINT64_MAX;
	window_advance(now_ns);
	bool is_idle = window_is_idle(now_ns);
	if (!is_idle || !was_idle)
		next_ns = poll_all(now_ns, is_idle, must_stop);
	was_idle = is_idle;
	if (now_ns >= chores_ns && !*must_stop) {
		chores_ns = now_ns + CHORES_NS;
		write_own_time(now_ns);
		record_chores(now_ns);
	}

	/* Chance keeps the polls out of step with a program that has a period of its own. */
	uint64_t period_ns = process_period_ns();
	uint64_t chance_ns = hash_mix(0, now_ns) % MIN(period_ns, MOST_GAP_NS);
	uint64_t soonest_ns = affordable_ns(now_ns);
	soonest_ns = MAX(soonest_ns, (now_ns / period_ns + 1) * period_ns) + chance_ns;
	next_pass_ns = next_ns = MAX(next_ns + chance_ns, soonest_ns);
	while (!*must_stop && clock_ns(CLOCK_MONOTONIC) < next_ns) {
		if (!sleep_until(next_ns, seen_wakeups))
			return false;
		if (seen_wakeups != wakeups) {
			next_pass_ns = 0;
			next_ns = soonest_ns;
			seen_wakeups = wakeups;
		}
	}
	return true;
}

void polling_interrupt(void)
{
	wakeups++;
	sys(SYS_futex, &wakeups, FUTEX_WAKE_PRIVATE, 1);
}

bool polling_is_slow(size_t id, uint64_t now_ns)
{
	return due_ns[id] > now_ns + 2 * process_period_ns();
}

void polling_hasten(size_t id)
{
	due_ns[id] = 0;
	if (next_pass_ns > clock_ns(CLOCK_MONOTONIC) + 2 * process_period_ns())
		polling_interrupt();
}
