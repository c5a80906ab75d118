#include "engine/host/confinement.h"

#include <fcntl.h>

#include "base/sandbox.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/writer/folder.h"
#include "capture/writer/log_file.h"
#include "capture/writer/pool.h"
#include "engine/engine.h"
#include "engine/host/signal_quota.h"
#include "engine/recorder.h"
#include "engine/window.h"
#include "self/private_fds.h"
#include "self/process.h"
#include "self/record.h"

enum { NO_FILTER = -100 };

struct change {
	uid_t user;
	bool for_good;
};

static long provide_folders(void *argument)
{
	return folder_provide_for(&own_log, ((const struct change *)argument)->user);
}

static void prepare(struct recorder_call *call)
{
	const struct change *change = call->argument;
	record_prepare();
	if (change->user != SAME_USER)
		with_private_fds(provide_folders, call->argument);
	if (!log_lock())
		return;
	writer_reserve(&own_log);
	if (log_is_open() && define_process(&own_log) && change->user != SAME_USER &&
	    change->for_good) {
		log_file_give_to(&own_log, change->user);
		if (own_log.pool.is_own)
			log_file_give_to(own_log.pool.log, change->user);
	}
	log_unlock();
}

void confinement_prepare(uid_t user, bool for_good)
{
	/* A file server may change its user for each request. */
	if (for_good || !own_log.file.is_reserved)
		recorder_call(prepare, &(struct change){user, for_good});
}

static void settle(struct recorder_call *call)
{
	(void)call;
	if (!log_lock())
		return;
	/* Growing a file is refused in more ways than shrinking it. */
	if (file_size_limit() >= process.settings.max_size)
		log_trim();
	log_unlock();
}

void confinement_settle(void)
{
	recorder_call(settle, NULL);
}

static void apply_signal_limit(struct recorder_call *call)
{
	signal_quota_update();
	threads_visit(call->thread, engines_after_signal_limit);
}

void confinement_apply_signal_limit(void)
{
	recorder_call(apply_signal_limit, NULL);
}

static bool read_text(const char *path, char *text, size_t size)
{
	long fd = sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	long length = sys(SYS_read, fd, text, size - 1);
	text[MAX(length, 0)] = 0;
	sys(SYS_close, fd);
	return true;
}

static long is_under_ltrace(void *unused)
{
	(void)unused;
	char text[256], path[32];
	const char *digits = NULL;
	if (read_text("/proc/self/status", text, sizeof text))
		for (const char *at = text; *at && !digits; at++)
			digits = text_after(at, "\nTracerPid:\t");
	uint64_t tracer = digits ? text_number(&digits, 10) : 0;
	FORMAT(path, "/proc/%lu/comm", tracer);
	return tracer && read_text(path, text, sizeof text) && text_after(text, "ltrace\n");
}

static void stop_under_ltrace(struct recorder_call *call)
{
	if (with_private_fds(is_under_ltrace, NULL) == true)
		engines_stop_all(call->thread);
}

void confinement_before_first_thread(void)
{
	recorder_call(stop_under_ltrace, NULL);
}

static bool can_take_samples(void)
{
	return !sandbox_refusal(SYS_rt_sigreturn, (long[6]){0}) &&
	       !sandbox_refusal(SYS_clock_gettime, (long[6]){CLOCK_MONOTONIC, 8}) &&
	       !sandbox_refusal(SYS_clock_gettime, (long[6]){CLOCK_THREAD_CPUTIME_ID, 8});
}

static void stop_for_good(struct thread *own)
{
	engines_stop_all(own);
	if (!log_lock())
		return;
	log_add_flags(LOG_FLAG_SANDBOXED);
	window_account(clock_ns(CLOCK_MONOTONIC));
	log_trim();
	log_unlock();
}

struct new_filter {
	const struct sock_filter *code;
	unsigned length;
	int handle;
};

/* The filter may forbid asking the kernel about a page. */
static void verify_stack(struct thread *thread)
{
	enum { AHEAD_BYTES = 64 << 10 };
	struct stack_memory memory;
	stack_memory_live(&memory, &thread->bounds, thread->bounds.top - AHEAD_BYTES);
}

static void add_filter(struct recorder_call *call)
{
	struct new_filter *filter = call->argument;
	threads_visit(call->thread, verify_stack);
	if (log_lock()) {
		log_file_map_ahead(&own_log);
		pool_map_ahead(&own_log);
		log_unlock();
	}
	filter->handle = sandbox_add(filter->code, filter->length);
	if (can_take_samples()) {
		/* Taking each thread's lock waits for calls that were judged without it. */
		threads_visit(call->thread, engines_flush_thread);
		return;
	}
	sandbox_withdraw(filter->handle);
	stop_for_good(call->thread);
	filter->handle = sandbox_add(filter->code, filter->length);
}

/* An earlier filter may forbid the check itself. */
static bool is_unreadable(const void *start, size_t size)
{
	return !start || (!range_is_readable(start, size) && page_is_readable((uint64_t)&size));
}

int confinement_add_filter(const struct sock_fprog *program)
{
	struct new_filter filter = {.handle = NO_FILTER};
	if (program) {
		if (is_unreadable(program, sizeof *program) || !program->len ||
		    program->len > BPF_MAXINSNS ||
		    is_unreadable(program->filter, program->len * sizeof *program->filter))
			return NO_FILTER;
		filter = (struct new_filter){program->filter, program->len, NO_FILTER};
	}
	confinement_prepare(SAME_USER, true);
	recorder_call(add_filter, &filter);
	return filter.handle;
}

void confinement_filter_done(int handle, bool was_installed)
{
	if (handle == NO_FILTER)
		return;
	if (!was_installed)
		sandbox_withdraw(handle);
	confinement_settle();
}
