#include "engine/handler.h"

#include "engine/engine.h"
#include "engine/host/action.h"
#include "engine/sample_signal.h"
#include "self/process.h"

struct delivery {
	struct thread *thread;
	siginfo_t *info;
	ucontext_t *context;
};

bool is_sample_signal(const siginfo_t *info)
{
	if (info->si_code == SI_TIMER)
		return info->si_value.sival_int == TIMER_MARK;
	return perf_may_signal && (info->si_code == POLL_IN || info->si_code == POLL_HUP);
}

void handler_begin_send(struct thread *target)
{
	target->host.sends_begun++;
}

void handler_end_send(struct thread *target)
{
	target->host.sends_ended++;
}

static void resend_swallowed(struct thread *thread)
{
	struct host_view *view = &thread->host;
	if (view->sends_seen == view->sends_begun)
		return;
	for (int i = 0; i < 1000 && view->sends_ended != view->sends_begun; i++)
		sleep_ns(20000);
	/* If it was not dropped, it is pending, and this one merges with it. */
	sys(SYS_tgkill, process.pid, thread->log.tid, SAMPLE_SIGNAL);
}

static void take_sample(void *argument)
{
	const struct delivery *delivery = argument;
	engines_on_signal(delivery->thread, delivery->info, delivery->context);
	resend_swallowed(delivery->thread);
}

/* Leaves the signal pending, as the host expects, and keeps samples out of its way. */
static void step_aside(void *argument)
{
	const struct delivery *delivery = argument;
	struct thread *thread = delivery->thread;
	uint64_t bit = SAMPLE_BIT;
	siginfo_t waiting;
	engines_stop_thread(thread);
	thread->host.stepped_aside = true;
	host_view_believe(&thread->host, true, *mask_bits(&delivery->context->uc_sigmask));
	*mask_bits(&delivery->context->uc_sigmask) |= SAMPLE_BIT;
	while (sys(SYS_rt_sigtimedwait, &bit, &waiting, &(struct timespec){0}, sizeof bit) > 0) {
	}
	/* Only with its own tid may a thread queue a signal in another sender's name. */
	if (delivery->info->si_code == SI_TKILL)
		sys(SYS_rt_tgsigqueueinfo, process.pid, thread->log.tid, SAMPLE_SIGNAL,
		    delivery->info);
	else
		sys(SYS_rt_sigqueueinfo, thread->log.tid, SAMPLE_SIGNAL, delivery->info);
}

static void step_back(void *argument)
{
	const struct delivery *delivery = argument;
	delivery->thread->host.stepped_aside = false;
	engines_start_thread(delivery->thread);
}

static void on_work_stack(void (*job)(void *), struct delivery *delivery, bool may_wait)
{
	struct lock *lock = &delivery->thread->lock;
	if (!(may_wait ? lock_wait(lock) : lock_try(lock)))
		return;
	arch_call_on_stack(delivery, job, delivery->thread);
	lock_release(lock);
}

/* Returns whether the host should get the signal now. */
static bool on_host_signal(struct delivery *delivery)
{
	struct thread *thread = delivery->thread;
	if (!thread || sys(SYS_gettid) != thread->log.tid)
		return true;
	struct host_view *view = &thread->host;
	uint64_t mask = *mask_bits(&delivery->context->uc_sigmask);
	if (delivery->info->si_code == SI_TKILL)
		view->sends_seen = view->sends_begun;
	/* It can only have come through a temporary mask. */
	if (mask & SAMPLE_BIT)
		return true;
	if (host_view_blocks(view, mask) && !view->waits_unblocked) {
		on_work_stack(step_aside, delivery, true);
		return false;
	}
	if (view->stepped_aside)
		on_work_stack(step_back, delivery, true);
	return true;
}

__attribute__((noinline)) static signal_handler *receive(siginfo_t *info, ucontext_t *context)
{
	struct delivery delivery = {current_thread, info, context};
	if (!is_sample_signal(info))
		return on_host_signal(&delivery) ? host_action_enter(context) : NULL;
	if (!delivery.thread)
		return NULL;
	/* A probe's hit is no sample among many: its stack is there now or never. */
	on_work_stack(take_sample, &delivery, process.settings.probes);
	bool for_go = host_action_is_go() &&
		      !host_view_blocks(&delivery.thread->host, *mask_bits(&context->uc_sigmask));
	return for_go ? host_action_enter(context) : NULL;
}

/* The host's handler is reached by a tail call, and finds the stack as the kernel left it. */
void on_sample_signal(int number, siginfo_t *info, void *context)
{
	signal_handler *hosts = receive(info, context);
	if (hosts)
		hosts(number, info, context);
}
