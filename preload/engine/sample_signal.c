#include "engine/sample_signal.h"

#include "engine/host/signal_frame.h"

enum { HAS_RESTORER = 0x04000000 };

static signal_handler *our_handler;
static struct kernel_action other; /* libc's for cancellation, once it has one */

static long set_action(const struct kernel_action *action, struct kernel_action *old)
{
	return sys(SYS_rt_sigaction, SAMPLE_SIGNAL, action, old, sizeof action->mask);
}

static bool is_function(signal_handler *handler)
{
	return (void *)handler != SIG_DFL && (void *)handler != SIG_IGN;
}

struct kernel_action kernel_action_for(signal_handler *handler)
{
	return (struct kernel_action){handler,
				      SA_SIGINFO | SA_RESTART | SA_ONSTACK |
					      (signal_restorer ? HAS_RESTORER : 0),
				      signal_restorer, UINT64_MAX};
}

bool sample_signal_install(signal_handler *handler)
{
	struct kernel_action found;
	our_handler = handler;
	if (set_action(NULL, &found) < 0)
		return false;
	if (found.handler == handler)
		return true;
	other = found;
	struct kernel_action ours = kernel_action_for(handler);
	/* Cancellation unwinds through our signal frame, for which libc's restorer has CFI. */
	if (is_function(other.handler) && other.flags & HAS_RESTORER)
		ours.restorer = other.restorer;
	return set_action(&ours, NULL) == 0;
}

bool sample_signal_is_taken(void)
{
	struct kernel_action found;
	return set_action(NULL, &found) == 0 && found.flags & SA_ONSTACK;
}

void sample_signal_reinstall(void)
{
	sample_signal_install(our_handler);
}

void sample_signal_set_other_action(const struct kernel_action *action, struct kernel_action *old)
{
	struct kernel_action before = other;
	if (action)
		other = *action;
	if (old)
		*old = before;
}

signal_handler *sample_signal_pass_on(const ucontext_t *context)
{
	signal_handler *handler = other.handler;
	if (is_function(handler)) {
		mask_change(SIG_SETMASK, *mask_bits(&context->uc_sigmask) | other.mask);
		return handler;
	}
	if ((void *)handler == SIG_DFL && set_action(&other, NULL) == 0)
		sys(SYS_tgkill, sys(SYS_getpid), sys(SYS_gettid), SAMPLE_SIGNAL);
	return NULL;
}

void sample_signal_discard_pending(void)
{
	uint64_t bit = SAMPLE_BIT;
	while (sys(SYS_rt_sigtimedwait, &bit, NULL, &(struct timespec){0}, sizeof bit) > 0) {
	}
}
