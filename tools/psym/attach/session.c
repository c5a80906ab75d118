#include "psym/attach/session.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/arch.h"
#include "psym/attach/obstacles.h"
#include "psym/ui/terminal.h"

enum {
	/* A sample takes its largest size in the ring, and no record can pass 64 KB. */
	MOST_STACK_BYTES = 62 << 10,
	LEAST_SAMPLES_IN_RING = 16,
	LEAST_RING_BYTES = 128 << 10,
	MOST_RING_BYTES = 4 << 20,
	/* A process's command line goes when it ends. */
	STEP_NS = 20000000,
	/* Reading a thread's clock costs some microseconds. */
	LEAST_POLL_NS = 100000000,
	POLL_NS_PER_THREAD = 1000000,
};

static struct perf_event_attr sampling_attr(const struct session *session)
{
	const struct outside_options *options = &session->options;
	size_t ring_size = session->set.rings.at[0].size;
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = detuned_period_ns(options->settings->frequency, options->run),
		.sample_type = TRACE_SAMPLE_FIELDS,
		.sample_regs_user = arch.perf_register_mask,
		.sample_stack_user = MIN(MOST_STACK_BYTES, ring_size / LEAST_SAMPLES_IN_RING),
		.exclude_kernel = !may_sample_kernel(),
		.exclude_hv = 1,
		.exclude_callchain_kernel = !options->wants_kernel,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.context_switch = 1,
	};
}

struct error *session_open(struct session *session, const struct outside_options *options)
{
	*session = (struct session){.options = *options};
	int cause = ring_set_map(&session->set, LEAST_RING_BYTES, MOST_RING_BYTES, false);
	if (!cause) {
		session->attr = sampling_attr(session);
		cause = collector_start(&session->collector, &session->set, &session->attr);
	}
	if (cause) {
		ring_set_free(&session->set);
		return explain_refusal(cause, 0);
	}
	session->young.varied = varied_events_new(&session->set, session->attr);
	session->young.seed = options->run;
	session->images = images_new(&session->options, session->attr.sample_period,
				     !session->attr.exclude_kernel);
	return NULL;
}

struct error *session_follow_command(struct session *session, pid_t pid)
{
	struct perf_event_attr attr = session->attr;
	attr.disabled = attr.enable_on_exec = 1;
	session->awaits_command = true;
	int cause = events_open(&session->set.events, &session->set, attr, pid);
	return cause ? explain_refusal(cause, 0) : NULL;
}

static void follow_records(struct session *session)
{
	collector_take(&session->collector, &session->batch);
	if (session->batch.has_gaps)
		session->gap_time_ns = perf_clock_ns();
	FOR_EACH_TRACE(trace, &session->batch)
	follow_trace(session, trace);
	if (session->batch.has_gaps)
		FOR_EACH_IN(process, &session->tasks.processes, others)
	follow_present_mappings(process);
}

uint64_t session_patience_ns(const struct session *session)
{
	uint64_t usual_ns =
		images_read_live_stacks(session->images) ? session->attr.sample_period : STEP_NS;
	return MIN(usual_ns, young_threads_patience_ns(&session->young));
}

void session_step(struct session *session)
{
	uint64_t now_ns = perf_clock_ns();
	bool polls = now_ns >= session->next_poll_ns;
	if (polls)
		clocks_read(session);
	follow_records(session);
	young_threads_step(&session->young, &session->tasks, now_ns);
	if (!polls)
		return;
	clocks_settle(session, now_ns);
	/* Only a command's static programs come and go without end, each with its own events. */
	if (session->options.is_below_preloaded)
		events_prune(&session->set);
	session->next_poll_ns =
		now_ns + MAX(LEAST_POLL_NS, POLL_NS_PER_THREAD * session->tasks.thread_count);
}

void session_close(struct session *session, const struct child_end *command_end)
{
	session->command_end = command_end;
	clocks_read(session);
	events_disable(&session->set);
	varied_events_close(&session->young.varied);
	uint64_t now_ns = perf_clock_ns();
	follow_records(session);
	collector_stop(&session->collector);
	FOR_EACH_IN(process, &session->tasks.processes, others)
	clocks_end_process(session, process, now_ns);
	warning(images_free(session->images));
	varied_events_free(&session->young.varied);
	ring_set_free(&session->set);
	free(session->batch.bytes);
}

void raise_descriptor_limit(void)
{
	struct rlimit limit;
	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}
