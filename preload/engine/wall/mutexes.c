#include "engine/wall/mutexes.h"

#include <linux/futex.h>

#include "base/sys.h"
#include "engine/window.h"
#include "self/objects.h"
#include "self/own_tasks.h"
#include "self/record.h"

enum {
	MOST_MUTEXES = 16,
	KEPT_NS = NS_PER_S, /* after its last waiter was seen: longer than any gap between polls */
	SYSCALL_BYTES = 64, /* of libc's function syscall */
	CONTENDED = 2,	    /* a plain mutex's word */
	LOCK_PI2 = 13,	    /* older headers lack it */
};

/* Of pthread_mutex_t, whose layout is ABI. */
enum { OWNER_OFFSET = 8, USERS_OFFSET = 12 };

/* Only the watcher writes these. Handlers may see a mixture, which the mutex itself then refutes.
 */
static struct mutex {
	_Atomic uint64_t address, first_ns, latest_ns; /* when waiters were seen */
	int likely_owner;
} mutexes[MOST_MUTEXES];

static uint64_t libc_syscall;

void mutexes_start(void)
{
	libc_syscall = (uint64_t)objects_next_function("syscall");
}

void mutexes_after_fork(void)
{
	for (size_t i = 0; i < MOST_MUTEXES; i++)
		mutexes[i].address = mutexes[i].latest_ns = 0;
}

uint64_t awaited_futex(const struct task_position *position)
{
	return position->syscall == SYS_futex ? position->arguments[0] : 0;
}

/* Other libraries' locks, such as Rust's, go through syscall or have code of their own. */
static bool is_in_libc(uint64_t pc, const struct stack *stack)
{
	const struct module *module = modules_by_id(&own_target, frame_module_id(stack->frames[0]));
	return module && module->starts_threads && pc - module->start < module->size &&
	       pc - libc_syscall >= SYSCALL_BYTES;
}

static bool may_await_mutex(const struct task_position *position)
{
	uint32_t expected = position->arguments[2];
	switch (position->arguments[1] & FUTEX_CMD_MASK & 0xffff) {
	case FUTEX_WAIT:
	case FUTEX_WAIT_BITSET:
		return expected == CONTENDED || expected & FUTEX_WAITERS;
	case FUTEX_LOCK_PI:
	case LOCK_PI2:
		return true;
	default:
		return false;
	}
}

static bool is_current(const struct mutex *mutex, uint64_t now_ns)
{
	return mutex->address && now_ns < mutex->latest_ns + KEPT_NS;
}

void mutexes_note_waiter(const struct task_position *position, const struct stack *stack,
			 uint64_t now_ns)
{
	uint64_t address = awaited_futex(position);
	int owner;
	if (!address || address % 8 || !may_await_mutex(position) ||
	    !is_in_libc(position->pc, stack) ||
	    !task_files_memory(&own_walker->files, address + OWNER_OFFSET, &owner, sizeof owner))
		return;
	struct mutex *mutex = mutexes;
	for (size_t i = 1; i < MOST_MUTEXES && mutex->address != address; i++)
		if (mutexes[i].address == address || mutexes[i].latest_ns < mutex->latest_ns)
			mutex = &mutexes[i];
	if (mutex->address != address || !is_current(mutex, now_ns))
		mutex->first_ns = now_ns;
	mutex->address = address;
	mutex->latest_ns = now_ns;
	mutex->likely_owner = owner;
}

void mutexes_renew(uint64_t futex, uint64_t now_ns)
{
	for (size_t i = 0; futex && i < MOST_MUTEXES; i++)
		if (mutexes[i].address == futex)
			mutexes[i].latest_ns = now_ns;
}

/* The mutex may be unmapped at any moment, so the kernel compares, and then moves no waiter. */
static long compare_word(uint64_t address, uint32_t value)
{
	return sys(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address, value);
}

/* Robust and priority-inheriting mutexes have the owner in their word too. */
static bool is_held_against_waiters(uint64_t address, int tid)
{
	return !compare_word(address + OWNER_OFFSET, tid) &&
	       compare_word(address + USERS_OFFSET, 0) == -EAGAIN &&
	       (!compare_word(address, CONTENDED) || !compare_word(address, tid | FUTEX_WAITERS));
}

/* hold.weight is in nanoseconds here. */
static void write_hold(struct account *account, const struct mutex *mutex, struct sample hold,
		       const struct stack *stack)
{
	uint64_t known_ns = hold.time_ns - MIN(mutex->first_ns, hold.time_ns);
	hold.event = &wall_event;
	hold.weight = MIN(hold.weight, known_ns) / wall_event.period;
	if (hold.weight && window_covers(hold.time_ns))
		writer_hold(&own_log, &account->thread->log, &hold, stack);
}

void mutexes_sample_blocked(struct account *account, uint64_t gap_ns, bool has_run)
{
	struct sample hold = {.time_ns = account->seen_ns,
			      .weight = gap_ns,
			      .activity = LOG_BLOCKED,
			      .cause = account->cause};
	for (struct mutex *mutex = mutexes; mutex < mutexes + MOST_MUTEXES; mutex++) {
		bool is_likely = mutex->likely_owner == account->tid;
		if (!is_current(mutex, hold.time_ns) || !(has_run || is_likely))
			continue;
		hold.futex = mutex->address;
		if (is_held_against_waiters(hold.futex, account->tid) &&
		    account_read_clocks(account).cpu_ns == account->cpu_ns) {
			mutex->likely_owner = account->tid;
			write_hold(account, mutex, hold, &account->stack);
		} else if (is_likely) {
			mutex->likely_owner = 0;
		}
	}
}

static bool any_is_current(uint64_t now_ns)
{
	for (size_t i = 0; i < MOST_MUTEXES; i++)
		if (is_current(&mutexes[i], now_ns))
			return true;
	return false;
}

/* A CPU sample will not do: it may come from a ring, of a time when other locks were held. */
void mutexes_sample_running(struct account *account, const ucontext_t *context, uint64_t now_ns)
{
	struct thread *thread = account->thread;
	uint64_t earlier_ns = account->signalled_cpu_ns;
	account->signalled_cpu_ns = any_is_current(now_ns) ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
	if (!earlier_ns || !account->signalled_cpu_ns)
		return;
	struct sample hold = {.time_ns = now_ns, .weight = account->signalled_cpu_ns - earlier_ns};
	bool has_stack = false;
	for (struct mutex *mutex = mutexes; mutex < mutexes + MOST_MUTEXES; mutex++) {
		hold.futex = mutex->address;
		if (!is_current(mutex, now_ns) ||
		    !is_held_against_waiters(hold.futex, account->tid))
			continue;
		if (!has_stack)
			unwind_context(context, &thread->bounds, &thread->stack);
		has_stack = true;
		write_hold(account, mutex, hold, &thread->stack);
	}
}
