#include "engine/wall/watcher.h"

#include <linux/futex.h>
#include <sys/prctl.h>

#include "base/sys.h"
#include "engine/recorder.h"
#include "engine/wall/account.h"
#include "engine/wall/polling.h"
#include "engine/wall/unhooked_threads.h"
#include "engine/window.h"
#include "self/own_tasks.h"
#include "self/private_fds.h"
#include "self/process.h"

enum {
	STACK_BYTES = 256 << 10,
	CHECK_NS = 200 * NS_PER_MS,
	STOP_NAPS = 5000,
	LOCK_TRIES = 60,
};

#define NO_PROC                                                                                    \
	"waits have no stack, because /proc does not show this process; mount a /proc of its own"
#define NO_THREAD                                                                                  \
	"waits have no stack, because the process may not start the thread that finds them; "      \
	"check its seccomp filter and its limit on processes"

static struct lock lock;
static atomic_int running; /* its id, until the kernel clears it */
static int latest_tid;
static atomic_int pauses;
static atomic_bool must_stop, is_hopeless;
static _Atomic uint64_t retry_ns;
static bool shares_table;

static bool give_up(const char *obstacle)
{
	wall_obstacle = obstacle;
	is_hopeless = true;
	return false;
}

/* Before Linux 5.9 the watcher starts with copies of the host's descriptors. */
static bool close_copies(void)
{
	struct task_status status;
	sys(SYS_close, 0);
	if (!task_read_status(sys(SYS_gettid), &status))
		return false;
	for (uint64_t fd = 0; fd < status.descriptor_room; fd++)
		sys(SYS_close, fd);
	return true;
}

static bool prepare_watcher(void)
{
	if (shares_table && sys(SYS_close_range, 0, ~0u, UNSHARE_AND_CLOSE) < 0)
		return give_up(NO_THREAD);
	if (!task_files_start() || (!shares_table && !close_copies()))
		return give_up(NO_PROC);
	sys(SYS_prctl, PR_SET_NAME, "psamp-watcher");
	return true;
}

/*
 * Raw system calls pass our hooks by. If the host has changed its rights in that way, a successor
 * will have the new ones; if its last thread has left, the process must end as it would have.
 * Returns whether to stay.
 */
static bool check_on_host(uint64_t *rights, uint64_t now_ns)
{
	struct task_status status;
	if (!task_read_status(process.pid, &status))
		return give_up(NO_PROC);
	if (status.has_ended && status.thread_count <= 2)
		sys(SYS_exit, task_read_exit_code(process.pid));
	unhooked_threads_update(status.thread_count - status.has_ended, now_ns);
	*rights = *rights ?: status.rights;
	return status.rights == *rights;
}

static void watch(void *unused)
{
	(void)unused;
	uint64_t rights = 0, check_ns = 0;
	if (!prepare_watcher())
		return;
	while (!must_stop && !is_hopeless) {
		uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
		if (now_ns >= check_ns) {
			if (!check_on_host(&rights, now_ns))
				return;
			check_ns = now_ns + CHECK_NS;
		}
		/* One more pass writes what is left. */
		is_hopeless = window_has_ended();
		if (!polling_run_pass(&must_stop)) {
			give_up(NO_THREAD);
			return;
		}
	}
}

static void spawn(void)
{
	/* Library code finds its canary through the thread pointer; the starter's may go. */
	LARGE static void *thread_block[64] __attribute__((aligned(64)));
	static char *stack;
	stack = stack ?: map_memory(STACK_BYTES);
	shares_table = sys(SYS_close_range, ~0u, ~0u, 0) == 0;
	unsigned long flags = HELPER_FLAGS | CLONE_SETTLS | (shares_table ? CLONE_FILES : 0);
	must_stop = false;
	long tid = stack && helper_is_allowed(flags)
			   ? arch_clone(flags, stack + STACK_BYTES, (int *)&running, watch,
					thread_block)
			   : -EPERM;
	latest_tid = MAX(tid, 0);
	if (tid < 0) {
		wall_obstacle = NO_THREAD;
		retry_ns = clock_ns(CLOCK_MONOTONIC) + CHECK_NS;
	}
}

static bool is_needed(void)
{
	return !running && !pauses && !is_hopeless && open_accounts &&
	       (!retry_ns || clock_ns(CLOCK_MONOTONIC) >= retry_ns);
}

bool watcher_start(void)
{
	if ((is_needed() || must_stop) && !pauses && lock_wait(&lock)) {
		if (is_needed())
			spawn();
		lock_release(&lock);
	}
	return running;
}

bool watcher_is_running(void)
{
	return running;
}

void watcher_stop(void)
{
	for (int i = 0; !lock_wait(&lock); i++)
		if (i == LOCK_TRIES)
			return;
	struct timespec nap = ns_timespec(NS_PER_MS);
	must_stop = true;
	if (running)
		polling_interrupt();
	for (int i = 0; i < STOP_NAPS && running; i++)
		sys(SYS_futex, &running, FUTEX_WAIT, latest_tid, &nap);
	for (int i = 0; latest_tid && i < STOP_NAPS && !sys(SYS_tgkill, process.pid, latest_tid);
	     i++)
		sleep_ns(10000 + 100 * i);
	must_stop = running;
	latest_tid = running;
	lock_release(&lock);
}

void watcher_after_fork(void)
{
	lock_reset(&lock);
	running = 0;
	pauses = latest_tid = 0;
	must_stop = is_hopeless = false;
	retry_ns = 0;
}

static void begin_pause(struct recorder_call *call)
{
	(void)call;
	pauses++;
	watcher_stop();
}

bool watcher_pause(void)
{
	return account_count && recorder_call(begin_pause, NULL);
}

/* What stood in the way may have gone with the change. */
static void end_pause(struct recorder_call *call)
{
	(void)call;
	is_hopeless = window_has_ended();
	retry_ns = 0;
	if (pauses > 0)
		pauses--;
	watcher_start();
}

void watcher_resume(void)
{
	recorder_call(end_pause, NULL);
}
