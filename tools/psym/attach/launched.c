/* psym record -- CMD. The main thread stays with the command and its signals, and another records.
 */
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "psym/attach/obstacles.h"
#include "psym/attach/session.h"
#include "psym/attach/target/mapped_files.h"
#include "psym/ui/terminal.h"

enum { LEAST_EXEC_RING = 4 << 10, MOST_EXEC_RING = 64 << 10 };

/* Takes no samples: it reports the forks and execs of the command and its descendants. */
static const struct perf_event_attr exec_watch = {
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_DUMMY,
	.sample_type = TRACE_ID_FIELDS,
	.disabled = 1,
	.enable_on_exec = 1,
	.exclude_kernel = 1,
	.sample_id_all = 1,
	.comm = 1,
	.comm_exec = 1,
};

struct launch {
	struct outside_options options;
	uint64_t from_ns, until_ns;
	struct session session;
	bool is_open;
	struct ring_set execs;
	struct trace_batch batch;
	struct error *error; /* the first */
	pthread_t thread;
	int end_fd;
	const struct child_end *_Atomic end;
};

static void attach(struct launch *launch, pid_t pid, bool is_new)
{
	if (!follow_is_ours(&launch->options, pid, NULL))
		return;
	raise_descriptor_limit();
	struct error *error =
		launch->is_open ? NULL : session_open(&launch->session, &launch->options);
	launch->is_open = !error;
	if (!error)
		error = session_attach(&launch->session, &(pid_list){&pid, 1, 1}, is_new);
	if (launch->error)
		error_free(error);
	else
		launch->error = error;
}

/* After a delay, or when the reports of execs may have been lost. */
static void attach_descendants(struct launch *launch)
{
	pid_list family = {0};
	*vector_add(&family) = getpid();
	proc_add_descendants(&family);
	for (size_t i = 1; i < family.count; i++) {
		struct task_stat stat;
		if (proc_read_stat(family.at[i], family.at[i], &stat) &&
		    !(stat.is_forked && stat.parent == getpid()) &&
		    !tasks_find_process(&launch->session.tasks, family.at[i]))
			attach(launch, family.at[i], false);
	}
	vector_free(&family);
}

static void take_execs(struct launch *launch)
{
	launch->batch.size = 0;
	launch->batch.has_gaps = false;
	trace_drain(&launch->execs, &exec_watch, perf_clock_ns(), &launch->batch);
}

/* What has inherited a sampler is among the session's tasks by now. */
static void attach_newcomers(struct launch *launch)
{
	const struct tasks *tasks = &launch->session.tasks;
	FOR_EACH_TRACE(trace, &launch->batch)
	{
		bool is_early_fork =
			trace->kind == TRACE_FORK && tasks_find_process(tasks, trace->parent.pid);
		if ((trace->kind == TRACE_EXEC || is_early_fork) &&
		    !tasks_find_process(tasks, trace->pid))
			attach(launch, trace->pid, true);
	}
	if (launch->batch.has_gaps)
		attach_descendants(launch);
}

/* Returns early when the command ends, or with the first ring_count rings when one has news. */
static void wait_until(struct launch *launch, uint64_t time_ns, size_t ring_count)
{
	AUTO_FREE struct pollfd *waits = xcalloc(ring_count + 1, sizeof *waits);
	for (size_t i = 0; i < ring_count; i++)
		waits[i] = (struct pollfd){launch->execs.rings.at[i].fd, POLLIN, 0};
	waits[ring_count] = (struct pollfd){launch->end_fd, POLLIN, 0};
	uint64_t wait_ns = time_ns - MIN(time_ns, perf_clock_ns());
	struct timespec wait = {(time_t)(wait_ns / SECOND_NS), (long)(wait_ns % SECOND_NS)};
	ppoll(waits, ring_count + 1, &wait, NULL);
}

static void *record(void *argument)
{
	struct launch *launch = argument;
	mapped_files_survive_truncation();
	if (launch->options.settings->delay_ns) {
		wait_until(launch, launch->from_ns, 0);
		take_execs(launch);
		if (!launch->end)
			attach_descendants(launch);
	}
	for (uint64_t now_ns; !launch->end && (now_ns = perf_clock_ns()) < launch->until_ns;) {
		bool is_busy = launch->session.awaits_command || launch->session.tasks.thread_count;
		wait_until(
			launch,
			MIN(launch->until_ns,
			    is_busy ? now_ns + session_patience_ns(&launch->session) : INT64_MAX),
			launch->execs.rings.count);
		take_execs(launch);
		if (launch->is_open)
			session_step(&launch->session);
		attach_newcomers(launch);
	}
	if (launch->is_open)
		session_close(&launch->session, launch->end);
	events_disable(&launch->execs);
	return NULL;
}

static struct error *prepare_events(struct launch *launch, pid_t pid)
{
	struct outside_options *options = &launch->options;
	options->is_below_preloaded |= options->leaves_preloaded && options->settings->delay_ns;
	if (options->is_below_preloaded) {
		int cause = ring_set_map(&launch->execs, LEAST_EXEC_RING, MOST_EXEC_RING, true)
				    ?: events_open(&launch->execs.events, &launch->execs,
						   exec_watch, pid);
		return cause ? explain_refusal(cause, 0) : NULL;
	}
	if (options->settings->delay_ns)
		return NULL;
	struct error *error = session_open(&launch->session, options);
	launch->is_open = !error;
	return error ?: session_follow_command(&launch->session, pid);
}

static void launch_free(struct launch *launch)
{
	ring_set_free(&launch->execs);
	close(launch->end_fd);
	free(launch->batch.bytes);
	free(launch);
}

struct error *launch_begin(const struct outside_options *options, pid_t pid, struct launch **result)
{
	perf_clock_start();
	struct launch *launch = xcalloc(1, sizeof *launch);
	launch->options = *options;
	launch->end_fd = eventfd(0, EFD_CLOEXEC);
	struct error *error =
		launch->end_fd < 0 ? explain_refusal(errno, 0) : prepare_events(launch, pid);
	launch->from_ns = perf_clock_ns() + options->settings->delay_ns;
	launch->until_ns = launch->from_ns + (options->settings->duration_ns ?: INT64_MAX / 2);
	if (!error && (errno = start_thread(&launch->thread, record, launch)))
		error = error_from_errno("raise ulimit -u", "cannot start a thread");
	if (error && launch->is_open)
		session_close(&launch->session, NULL);
	if (error)
		launch_free(launch);
	*result = error ? NULL : launch;
	return error;
}

void launch_end(struct launch *launch, const struct child_end *end)
{
	if (!launch)
		return;
	launch->end = end;
	eventfd_write(launch->end_fd, 1);
	pthread_join(launch->thread, NULL);
	warning(launch->error);
	if (launch->end && launch->session.running_count && !launch->options.settings->duration_ns)
		warning(error_with_remedy("psym record -p takes the ids of running processes",
					  "%zu of the processes that were recorded from outside "
					  "outlived the command, and their recording ends here",
					  launch->session.running_count));
	launch_free(launch);
}
