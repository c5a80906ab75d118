/* Follows processes through their forks, execs and exits. */
#include <sys/param.h>
#include <unistd.h>

#include "base/access.h"
#include "psym/attach/session.h"
#include "psym/launch/program.h"

/* Throttling ends at the next tick of a thread that keeps running. */
enum { LONGEST_TICK_NS = 10000000 };

bool follow_is_ours(const struct outside_options *options, pid_t pid, const char *path)
{
	if (!options->leaves_preloaded)
		return true;
	AUTO_FREE char *own = xformat("/proc/%d/%s%s", pid, path ? "root" : "exe", path ?: "");
	struct program program;
	error_free(program_inspect(path && !path_exists(own) ? path : own, &program));
	program_free(&program);
	return program_needs_outside(&program);
}

static uint16_t root_flag(const struct session *session)
{
	bool is_first = !session->process_count && !session->options.is_below_preloaded;
	return is_first ? LOG_FLAG_RUN_ROOT : 0;
}

static void count_process(struct session *session, struct traced_process *process)
{
	session->process_count += !process->was_recorded;
	process->was_recorded = true;
}

static struct image_start start_of(const struct traced_process *process, const char *name,
				   uint64_t time_ns, uint16_t flags)
{
	return (struct image_start){.pid = process->pid,
				    .parent = process->parent,
				    .root_fd = process->root_fd,
				    .name = name,
				    .time_ns = time_ns,
				    .cpu_ns = process->cpu_ns,
				    .flags = flags};
}

static struct traced_process *add_running_process(struct session *session, pid_t pid, bool is_new)
{
	struct task_stat stat;
	uint64_t cpu_ns;
	if (!proc_read_stat(pid, pid, &stat) || !proc_process_cpu_ns(pid, &cpu_ns))
		return NULL;
	struct traced_process *process = tasks_add_process(&session->tasks, pid, stat.parent);
	process->cpu_ns = cpu_ns;
	if (!follow_is_ours(&session->options, pid, NULL))
		return process;
	uint16_t flags = root_flag(session) | (is_new ? 0 : LOG_FLAG_WINDOWED) |
			 (stat.is_forked ? LOG_FLAG_FORKED : 0);
	struct image_start start = start_of(process, stat.name, perf_clock_ns(), flags);
	process->image = image_new(session->images, &start);
	count_process(session, process);
	return process;
}

struct traced_thread *follow_running(struct session *session, pid_t pid, pid_t tid, bool is_new)
{
	struct task_stat stat;
	uint64_t cpu_ns;
	if (!proc_thread_cpu_ns(pid, tid, &cpu_ns) || !proc_read_stat(pid, tid, &stat))
		return NULL;
	struct traced_process *process = tasks_find_process(&session->tasks, pid)
						 ?: add_running_process(session, pid, is_new);
	if (!process)
		return NULL;
	struct traced_thread *thread =
		tasks_add_thread(&session->tasks, process, tid, stat.name, perf_clock_ns());
	thread->clock_base_ns = cpu_ns;
	return thread;
}

/* A static program may load a dynamic one, and the recorder with it, as valgrind does. */
static void leave_to_recorder(struct traced_process *process)
{
	if (!image_records_itself(process->image))
		return;
	FOR_EACH_IN(thread, &process->threads, siblings)
	image_end_thread(process->image, &thread->logged);
	image_end(process->image, LOG_EXECED, 0, 0);
	process->image = NULL;
}

void follow_present_mappings(struct traced_process *process)
{
	image_load_mappings(process->image);
	leave_to_recorder(process);
}

/* In periods. It is 0 where another event samples the same time. */
static uint64_t weigh(struct session *session, struct traced_thread *thread,
		      const struct trace *sample)
{
	uint64_t period_ns = session->attr.sample_period;
	struct varied_event *event = varied_events_find(&session->young.varied, sample->event);
	if (event) {
		uint64_t weight = varied_event_weigh(&session->young.varied, event, sample);
		thread->account.logged.settled_ns += weight * period_ns;
		return weight;
	}
	if (!thread_takes_source(thread, sample->cpu, sample->event) ||
	    varied_events_cover(&session->young.varied, thread, sample->time_ns))
		return 0;
	return cpu_account_charge(&thread->account.logged, period_ns, period_ns);
}

static void on_sample(struct session *session, struct traced_thread *thread,
		      const struct trace *trace)
{
	/* Its FORK record was lost. */
	if (!thread && !(thread = follow_running(session, trace->pid, trace->tid, false)))
		return;
	session->sample_count += !!thread->process->image;
	image_add_sample(thread->process->image, &thread->logged, trace,
			 weigh(session, thread, trace));
}

static struct traced_process *add_child(struct session *session, const struct trace *trace,
					const struct traced_thread *parent)
{
	struct traced_process *child = tasks_find_process(&session->tasks, trace->pid);
	if (child)
		clocks_end_process(session, child, trace->time_ns);
	child = tasks_add_process(&session->tasks, trace->pid, trace->parent.pid);
	parent->process->has_forked = true;
	if (parent->process->image) {
		struct image_start start = start_of(child, parent->logged.written.name,
						    trace->time_ns, LOG_FLAG_FORKED);
		child->image = image_fork(parent->process->image, &start);
		count_process(session, child);
	}
	return child;
}

static void on_fork(struct session *session, const struct trace *trace)
{
	const struct traced_thread *parent = tasks_find_thread(&session->tasks, trace->parent.tid);
	if (!parent)
		return;
	struct traced_process *process =
		trace->pid == trace->tid ? add_child(session, trace, parent) : parent->process;
	struct traced_thread *child = tasks_add_thread(&session->tasks, process, trace->tid,
						       parent->logged.written.name, trace->time_ns);
	child->started_by = parent->tid;
}

/* Any thread may exec. The others have ended by then, and it takes the process's id. */
static struct traced_thread *keep_survivor(struct session *session, struct traced_process *process,
					   const struct trace *trace)
{
	struct traced_thread *survivor = NULL;
	FOR_EACH_IN(thread, &process->threads, siblings)
	{
		if (survivor)
			clocks_end_thread(session, thread, trace->time_ns);
		else
			survivor = thread;
	}
	if (!survivor)
		return tasks_add_thread(&session->tasks, process, trace->tid, "", trace->time_ns);
	tasks_change_tid(&session->tasks, survivor, trace->tid);
	return survivor;
}

static void on_exec(struct session *session, const struct trace *trace)
{
	struct traced_process *process = tasks_find_process(&session->tasks, trace->pid);
	if (!process) {
		process = tasks_add_process(&session->tasks, trace->pid, getpid());
		if (session->awaits_command) {
			session->command = process;
			raise_descriptor_limit();
		}
		session->awaits_command = false;
	}
	struct traced_thread *thread = keep_survivor(session, process, trace);
	clocks_exec(session, thread, trace->time_ns);
	image_name_thread(&thread->logged, trace->tid, trace->name);
	process->exec_time_ns = trace->time_ns;
	tasks_update_root(process);
}

/* The first mapping after an exec is the program's own. */
static void on_mapping(struct session *session, const struct traced_thread *thread,
		       const struct trace *trace)
{
	struct traced_process *process = thread->process;
	const char *path = (const char *)trace->data;
	if (!mapping_has_file(trace) && process->exec_time_ns)
		return;
	if (process->exec_time_ns && follow_is_ours(&session->options, process->pid, path)) {
		struct image_start start = start_of(process, thread->logged.written.name,
						    process->exec_time_ns, root_flag(session));
		process->image = image_new(session->images, &start);
		count_process(session, process);
	}
	process->exec_time_ns = 0;
	image_add_mapping(process->image, trace);
	leave_to_recorder(process);
}

static void on_unthrottle(struct session *session, struct traced_thread *thread, uint64_t time_ns)
{
	uint64_t held_ns = MIN(time_ns - thread->throttled_time_ns, LONGEST_TICK_NS);
	if (thread->throttled_time_ns)
		image_add_lost(thread->process->image, LOG_LOST_THROTTLED,
			       held_ns / session->attr.sample_period);
	thread->throttled_time_ns = time_ns;
}

static void follow_in_thread(struct session *session, struct traced_thread *thread,
			     const struct trace *trace)
{
	switch (trace->kind) {
	case TRACE_MAPPING:
		on_mapping(session, thread, trace);
		break;
	case TRACE_NAME:
		image_name_thread(&thread->logged, trace->tid, trace->name);
		if (trace->tid == trace->pid)
			image_set_name(thread->process->image, trace->name);
		break;
	case TRACE_EXIT:
		clocks_end_thread(session, thread, trace->time_ns);
		break;
	case TRACE_SWITCH_IN:
	case TRACE_SWITCH_OUT:
		time_account_switch(&thread->account, trace->time_ns,
				    trace->kind == TRACE_SWITCH_IN);
		break;
	case TRACE_LOST:
		/* The kernel does not say whose they were. */
		image_add_lost(thread->process->image, LOG_LOST_KERNEL, trace->lost_count);
		break;
	case TRACE_THROTTLE:
		thread->throttled_time_ns = trace->time_ns;
		break;
	case TRACE_UNTHROTTLE:
		on_unthrottle(session, thread, trace->time_ns);
		break;
	default:
		break;
	}
}

void follow_trace(struct session *session, const struct trace *trace)
{
	struct traced_thread *thread = tasks_find_thread(&session->tasks, trace->tid);
	if (trace->kind == TRACE_SAMPLE)
		on_sample(session, thread, trace);
	else if (trace->kind == TRACE_FORK && !thread)
		on_fork(session, trace);
	else if (trace->kind == TRACE_EXEC)
		on_exec(session, trace);
	else if (thread)
		follow_in_thread(session, thread, trace);
	varied_events_follow(&session->young.varied, &session->tasks, trace);
}
