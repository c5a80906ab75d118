#include "engine/wall/account.h"

#include <string.h>

#include "base/sys.h"
#include "engine/label_time.h"
#include "engine/window.h"
#include "self/record.h"

enum {
	UNIT_NS = 1000,
	WORTH_A_NOTE_NS = 10 * NS_PER_MS,
	WORTH_A_RECORD_NS = 50000,
};

struct event wall_event = {.name = "wall", .unit = LOG_UNIT_NS, .period = UNIT_NS};
atomic_size_t account_count, open_accounts;
const char *_Atomic wall_obstacle;

LARGE static struct account *_Atomic accounts[MAX_THREADS];
LARGE static struct stack no_stack;
const struct stack *const unknown_stack = &no_stack;

struct account *account_at(size_t id)
{
	struct account *account = id < account_count ? accounts[id] : NULL;
	return account && account->is_open ? account : NULL;
}

bool account_open(struct thread *thread)
{
	size_t id = thread->log.id, count = account_count;
	if (!accounts[id])
		accounts[id] = map_memory(sizeof(struct account));
	struct account *account = accounts[id];
	if (!account || !lock_wait(&account->lock))
		return false;
	no_stack.depth = 1;
	memset(&account->tid, 0, offsetof(struct account, stack) - offsetof(struct account, tid));
	account->thread = thread;
	account->tid = thread->log.tid;
	account->is_counted = thread->started;
	struct observation first = account_read_clocks(account);
	uint64_t now_ns = first.time_ns, cpu_ns = first.cpu_ns;
	account->start_ns = account->seen_ns = account->idle_since_ns = now_ns;
	account->window_ns = window_clock_ns(now_ns);
	account->cpu_ns = cpu_ns;
	account->unsampled_ns = thread->is_new && window_covers(now_ns) ? cpu_ns : 0;
	account->switches = (struct switches){.voluntary = thread->is_new ? 0 : -1,
					      .off_cpu_ns = now_ns - cpu_ns};
	account->is_open = true;
	open_accounts += account->is_counted;
	lock_release(&account->lock);
	while (count <= id && !atomic_compare_exchange_weak(&account_count, &count, id + 1)) {
	}
	return true;
}

void account_close(struct account *account)
{
	/* Whoever holds the lock may still write in the thread's name. */
	account->is_open = false;
	open_accounts -= account->is_counted;
	if (lock_wait(&account->lock))
		lock_release(&account->lock);
}

void accounts_after_fork(void)
{
	for (size_t id = 0; id < MAX_THREADS && (id < account_count || accounts[id]); id++)
		if (accounts[id]) {
			lock_reset(&accounts[id]->lock);
			accounts[id]->is_open = false;
		}
	open_accounts = 0;
	wall_event.status = LOG_EVENT_OK;
	wall_event.note = NULL;
	wall_obstacle = NULL;
}

struct observation account_read_clocks(const struct account *account)
{
	uint64_t cpu_ns = thread_cpu_ns(account->tid);
	return (struct observation){.time_ns = clock_ns(CLOCK_MONOTONIC), .cpu_ns = cpu_ns};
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
static void write_time(struct account *account, const struct stack *stack, struct sample sample)
{
	if (stack->depth == 1 && !stack->frames[0] && sample.activity == LOG_BLOCKED &&
	    sample.weight >= WORTH_A_NOTE_NS)
		note_obstacle();
	sample.event = &wall_event;
	sample.time_ns = sample.time_ns ?: window_latest_ns(account->seen_ns);
	sample.weight = (sample.weight + UNIT_NS / 2) / UNIT_NS;
	if (sample.weight || sample.tick.tick_us)
		record_time_sample(account->thread, &sample, stack);
}

static void write_delay(struct account *account, const struct stack *stack, uint64_t time_ns,
			_Atomic uint64_t *delay_ns)
{
	if (*delay_ns >= WORTH_A_RECORD_NS)
		write_time(account, stack,
			   (struct sample){.time_ns = time_ns,
					   .weight = atomic_exchange(delay_ns, 0),
					   .activity = LOG_RUNNABLE});
}

void account_write_running(struct account *account, const struct sample *sample, uint64_t ran_ns)
{
	account->unsampled_ns -= ran_ns;
	account->has_run = true;
	write_delay(account, &account->thread->stack, sample->time_ns - ran_ns,
		    &account->queued_ns);
	write_time(account, &account->thread->stack,
		   (struct sample){.time_ns = sample->time_ns,
				   .weight = ran_ns,
				   .activity = sample->activity,
				   .cause = sample->cause,
				   .tick = sample->tick});
}

void account_write_queued(struct account *account)
{
	write_delay(account, account->has_run ? &account->thread->stack : unknown_stack, 0,
		    &account->queued_ns);
}

void account_write_wait(struct account *account)
{
	/* A sample covers the time before its stamp, and the wait for a CPU follows this one. */
	uint64_t woken_ns = account->is_waiting ? account->woken_ns : 0;
	write_time(account, &account->stack,
		   (struct sample){.time_ns = window_latest_ns(account->seen_ns) - woken_ns,
				   .weight = account->unwritten_ns,
				   .activity = LOG_BLOCKED,
				   .cause = account->cause,
				   .futex = account->futex});
	account->unwritten_ns = 0;
	if (account->is_waiting)
		write_delay(account, &account->stack, 0, &account->woken_ns);
}

void account_write_unplaced(struct account *account, int64_t kept_ns)
{
	if (account->unplaced_ns <= kept_ns)
		return;
	write_time(account, unknown_stack,
		   (struct sample){.weight = account->unplaced_ns - kept_ns,
				   .activity = LOG_BLOCKED,
				   .cause = LOG_CAUSE_UNKNOWN_SYSCALL});
	account->unplaced_ns = kept_ns;
}

void account_write_all(struct account *account)
{
	account_write_wait(account);
	account_write_unplaced(account, 0);
	account->queued_ns += atomic_exchange(&account->woken_ns, 0);
	write_delay(account, unknown_stack, 0, &account->queued_ns);
	int64_t unsampled_ns = MAX(account->unsampled_ns, 0);
	write_time(account, unknown_stack, (struct sample){.weight = unsampled_ns});
	account->unsampled_ns -= unsampled_ns;
}
