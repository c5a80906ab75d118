#include "engine/wall/unhooked_threads.h"

#include <string.h>

#include "base/sys.h"
#include "engine/wall/account.h"
#include "engine/wall/polling.h"
#include "self/own_tasks.h"

enum { MAX_STRAYS = 1024, TID_BITS = 1 << 18 };

LARGE static struct thread *strays[MAX_STRAYS];
static size_t stray_count;

/* A thread whose id shares a bit with another's is overlooked. */
LARGE static uint8_t known[TID_BITS / 8];

/* Returns whether it was known before. */
static bool mark_known(unsigned tid)
{
	uint8_t *byte = &known[tid % TID_BITS / 8], bit = 1 << tid % 8;
	bool was_known = *byte & bit;
	*byte |= bit;
	return was_known;
}

/* One that is not blocked may be on its way to our hook, or be a worker of the kernel's. */
static void adopt(int tid)
{
	struct task_position position;
	if (mark_known(tid) || stray_count == MAX_STRAYS ||
	    task_read_position(tid, &position) != TASK_BLOCKED)
		return;
	struct thread *thread = threads_take();
	if (!thread)
		return;
	thread->log.tid = tid;
	if (!ledger_open(thread)) {
		threads_give_back(thread);
		return;
	}
	strays[stray_count++] = thread;
	rounds_hasten(thread->log.id);
}

static bool release(struct thread *thread)
{
	struct ledger *ledger = ledger_of(thread);
	if (!lock_try(&ledger->lock))
		return false;
	ledger_write_all(ledger);
	lock_release(&ledger->lock);
	ledger_close(ledger);
	threads_give_back(thread);
	return true;
}

/* Marks the threads that we know, and lets go of strays that have ended or become known. */
static void take_stock(void)
{
	struct thread *thread;
	memset(known, 0, sizeof known);
	mark_known(sys(SYS_gettid));
	for (size_t index = 0; (thread = threads_next(&index));)
		if (thread->started)
			mark_known(thread->log.tid);
	for (size_t i = stray_count; i--;)
		if ((mark_known(strays[i]->log.tid) ||
		     !ledger_read_clocks(ledger_of(strays[i])).cpu_ns) &&
		    release(strays[i]))
			strays[i] = strays[--stray_count];
}

void strays_update(uint64_t thread_count, uint64_t now_ns)
{
	static int64_t latest_surplus;
	static uint64_t since_ns, next_ns;
	int64_t surplus = thread_count - 1 - ledgers_open - stray_count;
	if (surplus != latest_surplus)
		since_ns = next_ns = now_ns;
	latest_surplus = surplus;
	if (!surplus || now_ns < next_ns)
		return;
	/* What the last search could not explain, the next is unlikely to. */
	next_ns = now_ns + (now_ns - since_ns) / 2;
	take_stock();
	if (surplus > 0)
		task_visit_all(adopt);
}

void strays_after_fork(void)
{
	stray_count = 0;
}
