#include "self/private_fds.h"

#include <linux/futex.h>

#include "base/arch.h"
#include "base/sandbox.h"
#include "base/sys.h"
#include "self/libc.h"
#include "self/process.h"

enum { HELPER_STACK_BYTES = 24 << 10 };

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

static void run_in_helper(struct helper_job *work, unsigned long flags)
{
	_Alignas(16) char stack[HELPER_STACK_BYTES];
	atomic_int running = 0;
	work->shares_table = flags & CLONE_FILES;
	long tid = helper_is_allowed(flags)
			   ? arch_clone(flags, stack + sizeof stack, (int *)&running, run_job, work)
			   : -EPERM;
	if (tid < 0) {
		work->result = tid;
		return;
	}
	while (running)
		sys(SYS_futex, &running, FUTEX_WAIT, tid);
	/* It counts as a thread a little longer, and unshare and setns would notice. */
	for (int i = 0; i < 100 && sys(SYS_tgkill, process.pid, tid, 0) == 0; i++)
		sleep_ns(10000);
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
