/* Makes each log's totals those of the kernel's CPU clocks. */
#include <sys/param.h>

#include "abi/excess.h"
#include "base/clock.h"
#include "psym/attach/session.h"

/* One is not enough: a thread that execs loses its id before the record says so. */
enum { FAILED_READS_OF_ENDED = 3 };

void clocks_read(struct session *session)
{
	FOR_EACH_IN(process, &session->tasks.processes, others)
	{
		uint64_t before_ns = process->read_cpu_ns;
		if (proc_process_cpu_ns(process->pid, &process->read_cpu_ns) &&
		    process->read_cpu_ns == before_ns)
			continue;
		FOR_EACH_IN(thread, &process->threads, siblings)
		{
			bool is_read = proc_thread_cpu_ns(process->pid, thread->tid,
							  &thread->read_clock_ns);
			thread->failed_reads = is_read ? 0 : thread->failed_reads + 1;
		}
	}
}

/* Samples that were lost look just like those that fell into the kernel. */
static enum log_unplaced cause_of_rest(const struct session *session,
				       const struct traced_thread *thread)
{
	if (MAX(session->gap_time_ns, thread->throttled_time_ns) >= thread->settled_time_ns)
		return LOG_UNPLACED_LOST;
	return LOG_UNPLACED_SYSTEM;
}

/* Varied events must not sample that time again. */
static void add_unplaced(struct session *session, struct traced_thread *thread, uint64_t time_ns,
			 enum log_unplaced cause, uint64_t cpu_ns)
{
	struct varied_events *varied = &session->young.varied;
	if (varied_events_cover(varied, thread, time_ns))
		varied->account.settled_ns += cpu_ns;
	image_add_unplaced(thread->process->image, &thread->logged, time_ns, cause, cpu_ns);
}

static void settle(struct session *session, struct traced_thread *thread, uint64_t cpu_ns,
		   uint64_t time_ns)
{
	struct traced_process *process = thread->process;
	uint64_t growth_ns = excess(cpu_ns, thread->account.clock_ns);
	thread->account.clock_ns += growth_ns;
	process->cpu_ns += growth_ns;
	uint64_t due_ns = time_account_settle(&thread->account, session->attr.sample_period,
					      session->set.rings.count);
	if (due_ns)
		add_unplaced(session, thread, time_ns, cause_of_rest(session, thread), due_ns);
	thread->settled_time_ns = time_ns;
}

static uint64_t read_cpu_ns(const struct traced_thread *thread)
{
	return excess(thread->read_clock_ns, thread->clock_base_ns);
}

/*
 * The threads of a process hand parts of a period on to each other as the kernel switches between
 * them, so what one was charged too much makes up for what the next is short of.
 *
 * Samples of varied events also stand for other threads and processes, so the reader takes the
 * balance of those. Here they only log the stretch that is too early for any sample.
 */
static void close_account(struct session *session, struct traced_thread *thread, uint64_t time_ns,
			  bool has_ended)
{
	struct traced_process *process = thread->process;
	struct time_account *account = &thread->account;
	if (thread->varied_id)
		process->leftover_ns +=
			(int64_t)MIN(cpu_account_debt(&account->logged, account->clock_ns),
				     session->young.varied.range.least_ns);
	else
		process->leftover_ns += (int64_t)(account->clock_ns - account->logged.settled_ns);
	account->logged.settled_ns = account->clock_ns;
	if (process->leftover_ns > 0 && has_ended) {
		add_unplaced(session, thread, time_ns, LOG_UNPLACED_THREAD_END,
			     (uint64_t)process->leftover_ns);
		process->leftover_ns = 0;
	}
	image_end_thread(process->image, &thread->logged);
}

/* For a moment at which the thread was running, and no clock was read. */
static void settle_by_switches(struct session *session, struct traced_thread *thread,
			       uint64_t time_ns)
{
	time_account_switch(&thread->account, time_ns, false);
	settle(session, thread,
	       time_account_estimate(&thread->account, excess(time_ns, thread->settled_time_ns)),
	       time_ns);
	time_account_switch(&thread->account, time_ns, true);
}

void clocks_exec(struct session *session, struct traced_thread *thread, uint64_t time_ns)
{
	struct traced_process *process = thread->process;
	settle_by_switches(session, thread, time_ns);
	close_account(session, thread, time_ns, false);
	image_update(process->image, time_ns, process->cpu_ns);
	image_end(process->image, LOG_EXECED, 0, 0);
	process->image = NULL;
	process->leftover_ns = 0;
	/* It may have been read from the thread that had this id before. */
	thread->read_clock_ns = 0;
}

void clocks_end_thread(struct session *session, struct traced_thread *thread, uint64_t time_ns)
{
	thread->process->exit_time_ns = time_ns;
	settle_by_switches(session, thread, time_ns);
	close_account(session, thread, time_ns, true);
	young_threads_note_end(&session->young, &session->tasks, thread);
	tasks_remove_thread(&session->tasks, thread);
}

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_usec * 1000;
}

void clocks_end_process(struct session *session, struct traced_process *process, uint64_t now_ns)
{
	bool is_running = !LIST_EMPTY(&process->threads);
	FOR_EACH_IN(thread, &process->threads, siblings)
	{
		settle(session, thread, read_cpu_ns(thread), now_ns);
		close_account(session, thread, now_ns, false);
		tasks_remove_thread(&session->tasks, thread);
	}
	uint64_t cpu_ns = MAX(process->cpu_ns, process->read_cpu_ns), system_ns = 0, all_ns = 0;
	if (process == session->command && session->command_end) {
		system_ns = timeval_ns(session->command_end->usage.ru_stime);
		all_ns = timeval_ns(session->command_end->usage.ru_utime) + system_ns;
	}
	/* Without children, the rest is the command's own: its exec and its exit. */
	if (process->has_forked)
		system_ns = 0;
	else
		cpu_ns = MAX(cpu_ns, all_ns);
	session->running_count += is_running && process->image;
	image_update(process->image, is_running ? now_ns : process->exit_time_ns, cpu_ns);
	if (!is_running && process->image)
		image_set_status(process->image, proc_wait_status(process->pid, process->pid_fd));
	image_end(process->image, is_running ? LOG_DETACHED : LOG_EXITED, system_ns,
		  excess(all_ns, cpu_ns));
	if (process == session->command)
		session->command = NULL;
	tasks_remove_process(&session->tasks, process);
}

static void settle_thread(struct session *session, struct traced_thread *thread, uint64_t now_ns)
{
	if (thread->failed_reads < FAILED_READS_OF_ENDED) {
		settle(session, thread, read_cpu_ns(thread), now_ns);
		return;
	}
	/* Its EXIT record was lost, and perhaps its last switch. */
	thread->account.running_since_ns = 0;
	clocks_end_thread(session, thread, now_ns);
}

void clocks_settle(struct session *session, uint64_t now_ns)
{
	FOR_EACH_IN(process, &session->tasks.processes, others)
	{
		FOR_EACH_IN(thread, &process->threads, siblings)
		settle_thread(session, thread, now_ns);
		if (!LIST_EMPTY(&process->threads))
			image_update(process->image, now_ns, process->cpu_ns);
		else if (process != session->command)
			clocks_end_process(session, process, now_ns);
	}
}
