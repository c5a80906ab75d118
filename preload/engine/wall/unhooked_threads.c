#include "engine/wall/unhooked_threads.h"

#include <string.h>

#include "base/sys.h"
#include "engine/wall/account.h"
#include "engine/wall/polling.h"
#include "self/own_code.h"
#include "self/own_tasks.h"

enum { MAX_UNHOOKED = 1024, TID_BITS = 1 << 18 };

LARGE static struct thread *unhooked[MAX_UNHOOKED];
static size_t unhooked_count;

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

/* It may have been created since the known ones were marked, and block before it reaches our hook.
 */
static bool may_be_hooked(unsigned tid)
{
	struct thread *thread;
	for (size_t index = 0; (thread = threads_next(&index));)
		if (thread->log.tid == tid || (thread->routine && !thread->log.tid))
			return true;
	return false;
}

/* One that is not blocked may be a worker of the kernel's, and one in our code opens a file for us.
 */
static void adopt(int tid)
{
	struct task_position position;
	if (mark_known(tid) || unhooked_count == MAX_UNHOOKED ||
	    task_read_position(tid, &position) != TASK_BLOCKED || is_own_code(position.pc) ||
	    may_be_hooked(tid))
		return;
	struct thread *thread = threads_take();
	if (!thread)
		return;
	thread->log.tid = tid;
	if (!account_open(thread)) {
		threads_give_back(thread);
		return;
	}
	unhooked[unhooked_count++] = thread;
	polling_hasten(thread->log.id);
}

static bool release(struct thread *thread)
{
	struct account *account = account_of(thread);
	if (!lock_try(&account->lock))
		return false;
	account_write_all(account);
	lock_release(&account->lock);
	account_close(account);
	threads_give_back(thread);
	return true;
}

/* Marks the threads that we know, and lets go of unhooked ones that have ended or become known. */
static void refresh_known(void)
{
	struct thread *thread;
	memset(known, 0, sizeof known);
	mark_known(sys(SYS_gettid));
	for (size_t index = 0; (thread = threads_next(&index));)
		if (thread->started)
			mark_known(thread->log.tid);
	for (size_t i = unhooked_count; i--;)
		if ((mark_known(unhooked[i]->log.tid) ||
		     !account_read_clocks(account_of(unhooked[i])).cpu_ns) &&
		    release(unhooked[i]))
			unhooked[i] = unhooked[--unhooked_count];
}

void unhooked_threads_update(uint64_t thread_count, uint64_t now_ns)
{
	static int64_t latest_surplus;
	static uint64_t since_ns, next_ns;
	int64_t surplus = thread_count - 1 - open_accounts - unhooked_count;
	if (surplus != latest_surplus)
		since_ns = next_ns = now_ns;
	latest_surplus = surplus;
	if (!surplus || now_ns < next_ns)
		return;
	/* What the last search could not explain, the next is unlikely to. */
	next_ns = now_ns + (now_ns - since_ns) / 2;
	refresh_known();
	if (surplus > 0)
		task_visit_all(adopt);
}

void unhooked_threads_after_fork(void)
{
	unhooked_count = 0;
}
