#include "engine/cpu/perf.h"

#include "base/sandbox.h"
#include "base/sys.h"
#include "self/process.h"
#include "self/record.h"

static atomic_bool is_possible, any_thread_had_it;

static bool is_lasting(long error)
{
	return error != PERF_NO_LOCKED_MEMORY && error != -EMFILE && error != -ENFILE &&
	       error != -ENOMEM && error != -EAGAIN && error != -EINTR;
}

static void note_outcome(long error)
{
	bool filtered = process.inherited_filter || sandbox_is_active;
	if ((!error && atomic_exchange(&any_thread_had_it, true)) || !log_lock())
		return;
	log_header.engine = any_thread_had_it ? LOG_ENGINE_PERF : LOG_ENGINE_TIMER;
	if (error == PERF_NO_LOCKED_MEMORY) {
		log_header.engine_reason = LOG_REASON_LOCKED_MEMORY;
	} else if (error) {
		/* EACCES is how perf_event_paranoid answers. */
		log_header.engine_reason =
			filtered && error != -EACCES ? LOG_REASON_SECCOMP : LOG_REASON_REFUSED;
		log_header.engine_errno = -error;
	}
	log_publish_header();
	log_unlock();
	if (error && is_lasting(error))
		is_possible = false;
}

void cpu_perf_start(void)
{
	is_possible = process.settings.engine != ENGINE_TIMER;
	log_header.engine = is_possible ? LOG_ENGINE_PERF : LOG_ENGINE_TIMER;
	log_header.engine_reason = is_possible ? LOG_REASON_NONE : LOG_REASON_REQUESTED;
	long error = is_possible ? perf_is_refused() : 0;
	if (error)
		note_outcome(error);
}

bool cpu_perf_is_possible(void)
{
	return is_possible;
}

static struct perf_request request_for(const struct thread *thread, uint64_t period_ns)
{
	return (struct perf_request){.attr = {.type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_TASK_CLOCK,
					      .sample_period = period_ns},
				     .tid = thread->log.tid,
				     .signals = true};
}

bool cpu_perf_open(struct thread *thread, uint64_t period_ns)
{
	struct perf_request request = request_for(thread, period_ns);
	cpu_perf_close(thread);
	if (!is_possible)
		return false;
	long error = perf_map(&request, &thread->cpu.perf);
	note_outcome(error);
	return !error;
}

bool cpu_perf_try_batches(struct thread *thread, uint64_t period_ns, uint64_t per_tick)
{
	struct perf_request request = request_for(thread, period_ns);
	struct perf_mapping ring;
	if (!batch_plan(&thread->cpu.history, per_tick, &request))
		return false;
	if (perf_map(&request, &ring) < 0) {
		batch_release(request.ring_size);
		thread->cpu.history.failures++;
		return false;
	}
	cpu_perf_close(thread);
	thread->cpu.perf = ring;
	return true;
}

void cpu_perf_close(struct thread *thread)
{
	batch_release(thread->cpu.perf.ring_size);
	perf_unmap(&thread->cpu.perf);
}

void cpu_perf_give_up(struct thread *thread)
{
	cpu_perf_close(thread);
	if (log_header.engine_reason || !log_lock())
		return;
	log_header.engine_reason = LOG_REASON_SWITCHES;
	log_unlock();
}

void cpu_perf_after_fork(void)
{
	if (log_header.engine_reason == LOG_REASON_SWITCHES)
		log_header.engine_reason = LOG_REASON_NONE;
	batch_after_fork();
	any_thread_had_it = false;
	if (!is_possible)
		log_header.engine = LOG_ENGINE_TIMER;
}
