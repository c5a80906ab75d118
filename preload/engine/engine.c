#include "engine/engine.h"

#include <string.h>
#include <sys/prctl.h>

#include "base/sys.h"
#include "engine/window.h"
#include "self/process.h"
#include "self/record.h"

enum { NAME_LASTS_NS = 3 * NS_PER_MS };

static const struct engine *const all_engines[] = {&probes_engine, &cpu_engine, &wall_engine,
						   &alloc_engine, &counters_engine};
static const struct engine *engines[COUNT_OF(all_engines) + 1];
static atomic_bool stopped;

#define FOR_EACH_ENGINE(function, ...)                                                             \
	for (const struct engine **engine = engines; *engine; engine++)                            \
		if ((*engine)->function)                                                           \
	(*engine)->function(__VA_ARGS__)

bool engines_start(void)
{
	size_t count = 0;
	for (size_t i = 0; i < COUNT_OF(all_engines); i++)
		if (all_engines[i]->start())
			engines[count++] = all_engines[i];
	return count;
}

void engines_start_thread(struct thread *thread)
{
	if (thread->sampling || stopped || window_has_ended())
		return;
	thread->sampling = true;
	FOR_EACH_ENGINE(thread_start, thread);
	thread->is_new = false;
}

void refresh_thread_name(struct thread *thread, uint64_t now_ns)
{
	char name[sizeof thread->log.name] = {0};
	if (now_ns - thread->named_ns < NAME_LASTS_NS)
		return;
	thread->named_ns = now_ns;
	if (sys(SYS_prctl, PR_GET_NAME, name) < 0 || !memcmp(name, thread->log.name, sizeof name))
		return;
	memcpy(thread->log.name, name, sizeof name);
	thread->log.epoch = 0;
	if ((int)thread->log.tid == process.pid && log_lock()) {
		memcpy(log_header.comm, name, sizeof name);
		log_unlock();
	}
}

static bool is_claimed(struct thread *thread)
{
	bool claimed = false;
	for (const struct engine **engine = engines; *engine; engine++)
		claimed |= (*engine)->claims_signal && (*engine)->claims_signal(thread);
	return claimed;
}

void engines_on_signal(struct thread *thread, const siginfo_t *info, const ucontext_t *context)
{
	if (!thread->sampling)
		return;
	thread->signal_is_claimed = is_claimed(thread);
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	window_advance(now_ns);
	refresh_thread_name(thread, now_ns);
	FOR_EACH_ENGINE(on_signal, thread, info, context, now_ns);
	if (window_has_ended())
		engines_stop_thread(thread);
}

void engines_flush_thread(struct thread *thread)
{
	if (!thread->sampling)
		return;
	FOR_EACH_ENGINE(thread_flush, thread);
}

void engines_stop_thread(struct thread *thread)
{
	if (!thread->sampling)
		return;
	FOR_EACH_ENGINE(thread_flush, thread);
	FOR_EACH_ENGINE(thread_stop, thread);
	thread->sampling = false;
}

void engines_after_unload(struct thread *thread)
{
	FOR_EACH_ENGINE(after_unload, thread);
}

void engines_after_fork(struct thread *survivor)
{
	survivor->sampling = false;
	FOR_EACH_ENGINE(after_fork, survivor);
}

void engines_finish(void)
{
	FOR_EACH_ENGINE(finish);
}

void engines_stop_all(struct thread *own)
{
	stopped = true;
	threads_visit(own, engines_stop_thread);
}
