#include "engine/engine.h"

#include <string.h>
#include <sys/prctl.h>

#include "base/sys.h"
#include "engine/window.h"
#include "self/process.h"
#include "self/record.h"

/* A name can also be written to /proc, which no hook sees. */
enum { NAME_LASTS_NS = 50 * NS_PER_MS };

static const struct engine *const all_engines[] = {&probes_engine, &cpu_engine, &wall_engine,
						   &alloc_engine, &counters_engine};
static const struct engine *engines[COUNT_OF(all_engines) + 1];
static atomic_bool stopped;
static atomic_uint renamings;

#define FOR_EACH_ENGINE_HAVING(function)                                                           \
	for (const struct engine **engine = engines; *engine; engine++)                            \
		if ((*engine)->function)

#define FOR_EACH_ENGINE(function, ...)                                                             \
	FOR_EACH_ENGINE_HAVING(function)(*engine)->function(__VA_ARGS__)

bool engines_start(void)
{
	size_t count = 0;
	for (size_t i = 0; i < COUNT_OF(all_engines); i++)
		if (all_engines[i]->start())
			engines[count++] = all_engines[i];
	return count;
}

enum cpu_need engines_need_cpu(struct event *cpu_event)
{
	enum cpu_need need = 0;
	for (size_t i = 0; i < COUNT_OF(all_engines); i++)
		need |= all_engines[i]->needs_cpu ? all_engines[i]->needs_cpu(cpu_event) : 0;
	return need;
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
	if (now_ns - thread->named_ns < NAME_LASTS_NS && thread->renamings == renamings)
		return;
	thread->renamings = renamings;
	thread->named_ns = now_ns;
	if (sys(SYS_prctl, PR_GET_NAME, name) < 0 || !memcmp(name, thread->log.name, sizeof name))
		return;
	memcpy(thread->log.name, name, sizeof name);
	thread->log.epoch = 0;
	if ((int)thread->log.tid == process.pid && log_lock()) {
		log_set_name(name);
		log_unlock();
	}
}

void note_renaming(void)
{
	renamings++;
}

void engines_on_signal(struct thread *thread, const siginfo_t *info, const ucontext_t *context)
{
	if (!thread->sampling)
		return;
	process_find_vdso_clock();
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	window_advance(now_ns);
	refresh_thread_name(thread, now_ns);
	FOR_EACH_ENGINE(on_signal, thread, info, context, now_ns);
	if (window_take_remote_stop())
		threads_visit(thread, engines_flush_thread);
	if (window_has_ended())
		engines_stop_thread(thread);
}

void engines_on_cpu_sample(struct thread *thread, const struct sample *sample, uint64_t ran_ns)
{
	FOR_EACH_ENGINE(on_cpu_sample, thread, sample, ran_ns);
}

bool engines_break_at(struct thread *thread, const ucontext_t *context)
{
	bool any = false;
	FOR_EACH_ENGINE_HAVING(breaks_at) any |= (*engine)->breaks_at(thread, context);
	return any;
}

bool engines_label_changes(struct thread *thread)
{
	bool any = false;
	FOR_EACH_ENGINE_HAVING(label_changes) any |= (*engine)->label_changes(thread);
	return any;
}

void engines_before_label(struct thread *thread)
{
	if (!thread->sampling)
		return;
	FOR_EACH_ENGINE(thread_flush, thread);
	FOR_EACH_ENGINE(before_label, thread);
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

void engines_after_signal_limit(struct thread *thread)
{
	if (!thread->sampling)
		return;
	FOR_EACH_ENGINE(after_signal_limit, thread);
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
