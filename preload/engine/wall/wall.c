/*
 * The engine for wall time. Running time is that of the CPU engine's samples. A thread of ours, the
 * watcher, finds where the others are blocked, and each thread's account makes its time add up.
 */
#include <sys/resource.h>

#include "base/sys.h"
#include "engine/engine.h"
#include "engine/wall/account.h"
#include "engine/wall/mutexes.h"
#include "engine/wall/polling.h"
#include "engine/wall/unhooked_threads.h"
#include "engine/wall/watcher.h"
#include "self/process.h"
#include "self/record.h"

/* A label that was set for less cannot have waited long for a CPU. */
enum { BRIEF_LABEL_NS = NS_PER_MS };

static enum cpu_need needs_cpu(struct event *cpu_event)
{
	(void)cpu_event;
	return process_wants_event(wall_event.name) ? NEEDS_CPU_SAMPLES : 0;
}

static void on_cpu_sample(struct thread *thread, const struct sample *sample, uint64_t ran_ns)
{
	struct account *account = account_of(thread);
	if (account)
		account_write_running(account, sample, ran_ns);
}

static bool label_changes(struct thread *thread)
{
	const struct account *account = account_of(thread);
	uint64_t set_ns = thread->label_set_ns;
	return account && (account->is_waiting ||
			   (set_ns && clock_ns(CLOCK_MONOTONIC) - set_ns >= BRIEF_LABEL_NS));
}

/* Runs job on the account once that is up to date, as far as clocks alone can tell. */
static void update(struct account *account, void (*job)(struct account *))
{
	struct observation observation = account_read_clocks(account);
	observation.is_unwatched = !watcher_is_running();
	observation.is_interim = !observation.is_unwatched;
	if (!lock_wait(&account->lock)) {
		record_lost(LOG_LOST_BUSY, 1);
		return;
	}
	account_observe(account, &observation);
	job(account);
	lock_release(&account->lock);
}

static void thread_start(struct thread *thread)
{
	if (!account_open(thread))
		return;
	polling_hasten(thread->log.id);
	watcher_start();
}

/*
 * Time off the CPU in which the thread never blocked was spent waiting for one. Unlike the
 * scheduler's figure this includes what a hypervisor takes, and needs no /proc.
 */
static void count_switches(struct account *account)
{
	int64_t known_ns = account->delay_ns;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct rusage usage;
	if (sys(SYS_getrusage, RUSAGE_THREAD, &usage) < 0)
		return;
	struct switches *last = &account->switches,
			now = {usage.ru_nvcsw, usage.ru_nivcsw,
			       now_ns - clock_ns(CLOCK_THREAD_CPUTIME_ID)};
	if (now.voluntary == last->voluntary)
		account->preempted_ns += now.off_cpu_ns - last->off_cpu_ns;
	/* Where it has blocked, only the scheduler knows. Later preemptions add to that. */
	if (account->thread->label_set_ns)
		account->preempted_ns = MAX(account->preempted_ns, known_ns);
	/* One wake-up is the watcher's to see; more are too quick for it. */
	long wakes = last->voluntary < 0 ? 0 : MAX(now.voluntary - last->voluntary - 1, 0);
	account->woken_percent = wakes ? 100 * wakes / (wakes + now.forced - last->forced) : 0;
	*last = now;
}

static void on_signal(struct thread *thread, const siginfo_t *info, const ucontext_t *context,
		      uint64_t now_ns)
{
	struct account *account = account_of(thread);
	if (!account)
		return;
	mutexes_sample_running(account, context, now_ns);
	if (info->si_code != SI_TIMER)
		return;
	count_switches(account);
	if (!watcher_is_running())
		update(account, account_write_wait);
	if (watcher_start() && polling_is_slow(thread->log.id, now_ns))
		polling_hasten(thread->log.id);
}

static void thread_flush(struct thread *thread)
{
	struct account *account = account_of(thread);
	if (!account)
		return;
	if (thread == current_thread && thread->label_set_ns)
		count_switches(account);
	update(account, account_write_wait);
}

static void before_label(struct thread *thread)
{
	struct account *account = account_of(thread);
	if (account && thread->label_set_ns)
		update(account, account_write_queued);
}

static void thread_stop(struct thread *thread)
{
	struct account *account = account_of(thread);
	if (!account)
		return;
	if (thread == current_thread) {
		refresh_thread_name(thread, clock_ns(CLOCK_MONOTONIC));
		count_switches(account);
	}
	update(account, account_write_all);
	account_close(account);
	if (!open_accounts)
		watcher_stop();
}

static void after_fork(struct thread *survivor)
{
	(void)survivor;
	accounts_after_fork();
	mutexes_after_fork();
	unhooked_threads_after_fork();
	watcher_after_fork();
}

static void finish(void)
{
	watcher_stop();
	for (size_t id = 0; id < account_count; id++)
		if (account_at(id))
			update(account_at(id), account_write_all);
}

static bool start(void)
{
	if (!process_wants_event(wall_event.name))
		return false;
	mutexes_start();
	return definitions_add_event(&wall_event);
}

const struct engine wall_engine = {
	.needs_cpu = needs_cpu,
	.start = start,
	.thread_start = thread_start,
	.on_signal = on_signal,
	.on_cpu_sample = on_cpu_sample,
	.label_changes = label_changes,
	.before_label = before_label,
	.thread_flush = thread_flush,
	.thread_stop = thread_stop,
	.after_fork = after_fork,
	.finish = finish,
};
