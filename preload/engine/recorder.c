#include "engine/recorder.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include "base/time_namespace.h"
#include "engine/engine.h"
#include "engine/handler.h"
#include "engine/host/altstack.h"
#include "engine/host/signal_quota.h"
#include "engine/sample_signal.h"
#include "engine/window.h"
#include "self/objects.h"
#include "self/process.h"
#include "self/record.h"

bool recorder_is_on;

/* NULL without libpthread, which we do not link against. There is only one thread then. */
static __typeof__(pthread_setspecific) *set_specific;
static __typeof__(pthread_getcpuclockid) *get_cpu_clock;

static pthread_key_t ending_key;
static uint64_t children_at_start_ns;

struct packed_call {
	struct recorder_call call;
	void (*job)(struct recorder_call *call);
};

static void run_job(void *argument)
{
	struct packed_call *packed = argument;
	packed->job(&packed->call);
}

static bool call_as(struct thread *thread, void (*job)(struct recorder_call *), void *argument)
{
	struct packed_call packed = {{thread, argument, 0}, job};
	/* If a sandbox forbids this, the lock still keeps our own handler out. */
	bool masked = mask_block_all(&packed.call.mask);
	bool locked = lock_wait(&thread->lock);
	if (locked) {
		arch_call_on_stack(&packed, run_job, thread);
		lock_release(&thread->lock);
	}
	if (masked)
		mask_restore(packed.call.mask);
	return locked;
}

bool recorder_call(void (*job)(struct recorder_call *call), void *argument)
{
	if (!recorder_is_on || !process_is_ours())
		return false;
	if (current_thread)
		return call_as(current_thread, job, argument);
	struct thread *spare = threads_take();
	bool done = spare && call_as(spare, job, argument);
	if (spare)
		threads_give_back(spare);
	return done;
}

/* libc knows the id of a thread that it has just started, and makes the clock's id from it. */
static int tid_of(const struct thread *thread)
{
	clockid_t clock;
	if (thread->is_new && get_cpu_clock && !get_cpu_clock(thread->handle, &clock))
		return ~clock >> 3;
	return sys(SYS_gettid);
}

static void begin_thread(struct recorder_call *call)
{
	struct thread *thread = call->thread;
	thread->log.tid = tid_of(thread);
	thread->started = true;
	current_thread = thread;
	altstack_begin(thread);
	call->mask &= ~SAMPLE_BIT;
	engines_start_thread(thread);
}

void recorder_begin_thread(struct thread *thread, uint64_t stack_top)
{
	thread->handle = pthread_self();
	thread->bounds.top = stack_top;
	if (!call_as(thread, begin_thread, NULL))
		threads_give_back(thread);
	else if (set_specific)
		set_specific(ending_key, &ending_key);
}

static void end_thread(struct recorder_call *call)
{
	struct thread *thread = call->thread;
	engines_stop_thread(thread);
	record_chores(0);
	if (libc()->has_tiny_stacks)
		sample_signal_discard_pending();
	*(bool *)call->argument = altstack_end(thread);
	thread->started = false;
	current_thread = NULL;
}

/* It asks for a second round, so that the host's own destructors are sampled too. */
static void on_thread_exit(void *value)
{
	struct thread *thread = current_thread;
	bool is_unused = false;
	if (value == &ending_key && thread && !set_specific(ending_key, thread))
		return;
	if (thread && recorder_call(end_thread, &is_unused) && is_unused)
		threads_give_back(thread);
}

static bool follow_thread_exits(void)
{
	__typeof__(pthread_key_create) *create_key = objects_next_function("pthread_key_create");
	set_specific = objects_next_function("pthread_setspecific");
	get_cpu_clock = objects_next_function("pthread_getcpuclockid");
	return !create_key || !create_key(&ending_key, on_thread_exit);
}

static uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * 1000;
}

static uint64_t children_cpu_ns(void)
{
	struct rusage usage = {0};
	sys(SYS_getrusage, RUSAGE_CHILDREN, &usage);
	return timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
}

long recorder_start(uint16_t log_flags, uint64_t stack_top)
{
	uint64_t mask;
	if (!mask_block_all(&mask))
		return -EPERM;
	log_reset(log_flags | (process.settings.save_names ? 0 : LOG_FLAG_NAMES_UNSAVED));
	window_start();
	signal_quota_update();
	engines_start();
	long result = log_open();
	if (!result)
		define_process(&own_log);
	mask_restore(mask);
	if (result < 0)
		return result;

	struct thread *thread = threads_take();
	if (!thread || !follow_thread_exits())
		return -ENOMEM;
	children_at_start_ns = log_flags & LOG_FLAG_RUN_ROOT ? children_cpu_ns() : 0;
	if (!(recorder_is_on = sample_signal_install(on_sample_signal)))
		return -EPERM;
	recorder_begin_thread(thread, stack_top);
	return 0;
}

static void restart_in_child(struct recorder_call *call)
{
	struct thread *thread = call->thread;
	process.forked = true;
	process.threaded = false;
	time_namespace_after_fork();
	process_begin();
	children_at_start_ns = 0;
	record_after_fork();
	log_reset((own_log.header.flags & ~LOG_FLAG_RUN_ROOT) | LOG_FLAG_FORKED);
	window_start();
	signal_quota_after_fork();
	engines_after_fork(thread);
	if (thread != current_thread)
		return;
	thread->log.tid = process.pid;
	thread->is_new = true;
	engines_start_thread(thread);
}

void recorder_after_fork(void)
{
	if (!recorder_is_on)
		return;
	/* Until the restart the process is not ours, and the hooks leave our state alone. */
	process.pid = 0;
	threads_keep_only(current_thread);
	struct thread *thread = current_thread ?: threads_take();
	if (thread)
		call_as(thread, restart_in_child, NULL);
}

struct ending {
	enum log_state state;
	bool is_certain;
	int wait_status;
};

static void finish(struct recorder_call *call)
{
	const struct ending *ending = call->argument;
	struct rusage usage = {0};
	engines_stop_thread(call->thread);
	if (ending->is_certain)
		engines_stop_all(call->thread);
	else
		threads_visit(call->thread, engines_flush_thread);
	engines_finish();
	writer_flush_files(&own_log);
	if (ending->state == LOG_EXECED && call->mask & SAMPLE_BIT)
		sample_signal_discard_pending();
	if (!log_lock())
		return;
	if (log_is_open() || own_log.pool.is_left_out) {
		/* A sandbox may have made it unreadable since the start. */
		uint64_t children_ns = children_cpu_ns();
		sys(SYS_getrusage, RUSAGE_SELF, &usage);
		log_put_ending(&own_log.header, ending->wait_status);
		log_set_ending(ending->state, timeval_ns(usage.ru_stime),
			       children_ns - MIN(children_ns, children_at_start_ns));
		window_account(clock_ns(CLOCK_MONOTONIC));
		log_trim();
	}
	log_unlock();
}

void recorder_before_exit(int status)
{
	recorder_call(finish, &(struct ending){LOG_EXITED, true, W_EXITCODE(status & 0xff, 0)});
}

void recorder_before_some_exit(void)
{
	recorder_call(finish, &(struct ending){LOG_EXITED, true, LOG_NO_STATUS});
}

void recorder_hand_over(void)
{
	if (recorder_call(finish, &(struct ending){LOG_EXECED, true, LOG_NO_STATUS}))
		recorder_is_on = false;
}

bool recorder_before_likely_exit(void)
{
	return recorder_call(finish, &(struct ending){LOG_EXITED, false, W_EXITCODE(0, 0)});
}

bool recorder_before_exec(void)
{
	return recorder_call(finish, &(struct ending){LOG_EXECED, false, LOG_NO_STATUS});
}

static void go_on(struct recorder_call *call)
{
	if (log_lock()) {
		log_put_ending(&own_log.header, LOG_NO_STATUS);
		log_set_ending(LOG_RUNNING, 0, 0);
		log_unlock();
	}
	if (call->thread == current_thread)
		engines_start_thread(call->thread);
}

void recorder_go_on(void)
{
	recorder_call(go_on, NULL);
}
