#include "engine/wall/wall.h"

#include <sys/resource.h>

#include "base/sys.h"
#include "engine/engine.h"
#include "engine/wall/account.h"
#include "engine/wall/polling.h"
#include "engine/wall/unhooked_threads.h"
#include "engine/wall/watcher.h"
#include "self/process.h"
#include "self/record.h"

bool wall_is_wanted(void)
{
	return process_wants_event(wall_event.name);
}

void wall_share_sample(struct thread *thread, uint64_t time_ns, uint64_t ran_ns,
		       const struct tick *tick)
{
	struct ledger *ledger = ledger_of(thread);
	if (ledger)
		ledger_write_running(ledger, time_ns, ran_ns, tick);
}

bool wall_holds_wait(const struct thread *thread)
{
	const struct ledger *ledger = ledger_of(thread);
	return ledger && ledger->is_waiting;
}

/* Runs job on the ledger once that is up to date, as far as clocks alone can tell. */
static void update(struct ledger *ledger, void (*job)(struct ledger *))
{
	struct sighting sighting = ledger_read_clocks(ledger);
	sighting.is_unwatched = !watcher_is_running();
	if (!lock_wait(&ledger->lock)) {
		record_lost(LOG_LOST_BUSY, 1);
		return;
	}
	ledger_enter(ledger, &sighting);
	job(ledger);
	lock_release(&ledger->lock);
}

static void thread_start(struct thread *thread)
{
	if (!ledger_open(thread))
		return;
	rounds_hasten(thread->log.id);
	watcher_start();
}

/*
 * Time off the CPU in which the thread never blocked was spent waiting for one. Unlike the
 * scheduler's figure this includes what a hypervisor takes, and needs no /proc.
 */
static void count_switches(struct ledger *ledger, uint64_t now_ns)
{
	struct rusage usage;
	if (sys(SYS_getrusage, RUSAGE_THREAD, &usage) < 0)
		return;
	struct switches *last = &ledger->switches,
			now = {usage.ru_nvcsw, usage.ru_nivcsw,
			       now_ns - clock_ns(CLOCK_THREAD_CPUTIME_ID)};
	if (now.voluntary == last->voluntary)
		ledger->preempted_ns += now.off_cpu_ns - last->off_cpu_ns;
	/* One wake-up is the watcher's to see; more are too quick for it. */
	long wakes = last->voluntary < 0 ? 0 : MAX(now.voluntary - last->voluntary - 1, 0);
	ledger->woken_percent = wakes ? 100 * wakes / (wakes + now.forced - last->forced) : 0;
	*last = now;
}

static void on_signal(struct thread *thread, const siginfo_t *info, const ucontext_t *context,
		      uint64_t now_ns)
{
	(void)context;
	struct ledger *ledger = ledger_of(thread);
	if (!ledger || info->si_code != SI_TIMER)
		return;
	count_switches(ledger, clock_ns(CLOCK_MONOTONIC));
	if (!watcher_is_running())
		update(ledger, ledger_write_wait);
	if (watcher_start() && rounds_are_slow(thread->log.id, now_ns))
		rounds_hasten(thread->log.id);
}

static void thread_flush(struct thread *thread)
{
	struct ledger *ledger = ledger_of(thread);
	if (ledger)
		update(ledger, ledger_write_wait);
}

static void thread_stop(struct thread *thread)
{
	struct ledger *ledger = ledger_of(thread);
	if (!ledger)
		return;
	if (thread == current_thread) {
		refresh_thread_name(thread, clock_ns(CLOCK_MONOTONIC));
		count_switches(ledger, clock_ns(CLOCK_MONOTONIC));
	}
	update(ledger, ledger_write_all);
	ledger_close(ledger);
	if (!ledgers_open)
		watcher_stop();
}

static void after_fork(struct thread *survivor)
{
	(void)survivor;
	ledgers_after_fork();
	strays_after_fork();
	watcher_after_fork();
}

static void finish(void)
{
	watcher_stop();
	for (size_t id = 0; id < ledger_count; id++)
		if (ledger_at(id))
			update(ledger_at(id), ledger_write_all);
}

static bool start(void)
{
	return wall_is_wanted() && definitions_add_event(&wall_event);
}

const struct engine wall_engine = {
	.start = start,
	.thread_start = thread_start,
	.on_signal = on_signal,
	.thread_flush = thread_flush,
	.thread_stop = thread_stop,
	.after_fork = after_fork,
	.finish = finish,
};
