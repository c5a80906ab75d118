#include "engine/handler.h"

#include "engine/engine.h"
#include "engine/host/interrupted.h"
#include "engine/sample_signal.h"
#include "self/process.h"

struct delivery {
	struct thread *thread;
	const siginfo_t *info;
	const ucontext_t *context;
};

static bool is_sample(const siginfo_t *info)
{
	return info->si_code == SI_TIMER ? info->si_value.sival_int == TIMER_MARK
					 : info->si_code == POLL_IN || info->si_code == POLL_HUP;
}

/* A runtime that sets its own signal stack without libc may have its own thread pointer too. */
static struct thread *interrupted_thread(const ucontext_t *context)
{
	if (context->uc_stack.ss_size == SIGNAL_STACK_BYTES)
		return current_thread;
	long tid = sys(SYS_gettid);
	struct thread *thread;
	for (size_t index = 0; (thread = threads_next(&index));)
		if (thread->started && thread->log.tid == tid)
			break;
	return thread;
}

static void run_engines(void *argument)
{
	const struct delivery *delivery = argument;
	engines_on_signal(delivery->thread, delivery->info, delivery->context);
}

/* An event stops itself after a number of signals, but a timer would go on. */
static void postpone_timer(int id)
{
	enum { PAUSE_NS = 50 * NS_PER_MS };
	struct itimerspec times = {0};
	sys(SYS_timer_settime, id, 0, &(struct itimerspec){0}, &times);
	times.it_value = ns_timespec(PAUSE_NS);
	sys(SYS_timer_settime, id, 0, &times);
}

__attribute__((noinline)) static void take_sample(const siginfo_t *info, const ucontext_t *context)
{
	/* The steps through one sample would take the CPU time that makes the next one due. */
	if (arch_is_single_stepped()) {
		if (info->si_code == SI_TIMER)
			postpone_timer(info->si_timerid);
		return;
	}
	struct thread *thread = interrupted_thread(context);
	/* A probe's hit is no sample among many: its stack is there now or never. */
	if (!thread || !(process.settings.probes ? lock_wait : lock_try)(&thread->lock))
		return;
	arch_call_on_stack(&(struct delivery){thread, info, context}, run_engines, thread);
	lock_release(&thread->lock);
}

void on_sample_signal(int number, siginfo_t *info, void *context)
{
	if (is_sample(info)) {
		interrupted_before_sample(context);
		take_sample(info, context);
		interrupted_after_sample(context);
		return;
	}
	interrupted_before_handler(context, number);
	/* A tail call, so that the handler finds the stack as the kernel left it. */
	signal_handler *handler = sample_signal_pass_on(context);
	if (handler)
		handler(number, info, context);
}
