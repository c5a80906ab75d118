#include "self/private_fds.h"

#include <linux/futex.h>

#include "base/arch.h"
#include "base/sandbox.h"
#include "base/sys.h"
#include "self/libc.h"
#include "self/process.h"

enum { HELPER_STACK_BYTES = 24 << 10, NAP_NS = 10000, NAPS = 100 };

atomic_int helpers_barred;
static atomic_int helpers;
static atomic_int ending_tid; /* the latest whose end nobody has waited for */

struct helper_job {
	long (*job)(void *);
	void *argument;
	bool shares_table;
	bool done;
	long result;
};

static void run_job(void *argument)
{
	struct helper_job *work = argument;
	/* This gives an empty table, without taking a reference to any file of the host's. */
	if (work->shares_table && sys(SYS_close_range, 0, ~0u, UNSHARE_AND_CLOSE) < 0)
		return;
	work->result = work->job(work->argument);
	work->done = true;
}

bool helper_is_allowed(unsigned long flags)
{
	return !sandbox_is_active || (!sandbox_refusal(SYS_clone, (long[6]){flags}) &&
				      !sandbox_refusal(SYS_exit, (long[6]){0}) &&
				      !sandbox_refusal(SYS_close, (long[6]){0}) &&
				      !sandbox_refusal(SYS_futex, (long[6]){0, FUTEX_WAIT}));
}

static bool exists(int tid)
{
	return sys(SYS_tgkill, process.pid, tid, 0) == 0;
}

/* Returns when that thread has left user mode for good. Until then it has our priority. */
static long lend_priority(int tid)
{
	return sys(SYS_futex, &tid, FUTEX_LOCK_PI_PRIVATE);
}

/* Under SCHED_RESET_ON_FORK such a thread's helper would queue up with the ordinary threads. */
static bool is_real_time(void)
{
	long policy = sys(SYS_sched_getscheduler, 0) & ~SCHED_RESET_ON_FORK;
	return (policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE) &&
	       lend_priority(0) == 0;
}

static void wait_in_real_time(int tid)
{
	for (long error; (error = lend_priority(tid)) && error != -ESRCH;) {
		if (sys(SYS_tgkill, process.pid, tid, 0) == -ESRCH)
			return;
		sleep_ns(NAP_NS);
	}
	ending_tid = tid;
}

static void wait_until_gone(atomic_int *running, int tid)
{
	while (*running)
		sys(SYS_futex, running, FUTEX_WAIT, tid);
	/* It counts as a thread a little longer, and unshare and setns would notice. */
	for (int i = 0; exists(tid); i++) {
		if (i == NAPS) {
			ending_tid = tid;
			return;
		}
		sleep_ns(NAP_NS);
	}
}

static void run_in_helper(struct helper_job *work, unsigned long flags)
{
	/* The kernel clears this word only after a real-time caller has gone on. */
	static atomic_int unwatched;
	_Alignas(16) char stack[HELPER_STACK_BYTES];
	atomic_int running = 0, *word = is_real_time() ? &unwatched : &running;
	work->shares_table = flags & CLONE_FILES;
	helpers++;
	long tid = helpers_barred ? -EAGAIN
		   : !helper_is_allowed(flags)
			   ? -EPERM
			   : arch_clone(flags, stack + sizeof stack, (int *)word, run_job, work);
	if (tid < 0)
		work->result = tid;
	else if (word == &running)
		wait_until_gone(word, tid);
	else
		wait_in_real_time(tid);
	helpers--;
}

bool helpers_are_running(void)
{
	return helpers || (ending_tid && exists(ending_tid));
}

void helpers_after_fork(void)
{
	/* Writing would have the page copied. */
	if (helpers || helpers_barred)
		helpers = helpers_barred = 0;
}

static bool is_single_threaded(void)
{
	/* libc knows of threads that it starts itself. */
	return !process.threaded && (process.forked || !libc_has_seen_threads());
}

long with_private_fds(long (*job)(void *), void *argument)
{
	static bool lacks_close_range;
	struct helper_job work = {job, argument, .result = -EPERM};
	if (sandbox_is_active && sandbox_refusal(SYS_close, (long[6]){0}))
		return -EPERM;
	if (is_single_threaded() && (work.result = job(argument)) != -EMFILE)
		return work.result;
	if (!lacks_close_range)
		run_in_helper(&work, HELPER_FLAGS | CLONE_FILES);
	if (!work.done) {
		run_in_helper(&work, HELPER_FLAGS);
		lacks_close_range |= work.done;
	}
	return work.result;
}
