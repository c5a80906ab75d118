/* The ways to set a signal's action or the alternate stack. */
#include "engine/host/action.h"
#include "engine/host/altstack.h"
#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "hooks/hook.h"

sighandler_t bsd_signal(int number, sighandler_t handler);

HOOK int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	return host_action_set(number, action, old, NEXT(sigaction));
}

/* None of these can ask for SA_ONSTACK, but each returns the handler that it replaces. */
#define SIGNAL_HOOK(name)                                                                          \
	HOOK sighandler_t name(int number, sighandler_t handler)                                   \
	{                                                                                          \
		return host_action_handler(number, NEXT(name)(number, handler));                   \
	}

SIGNAL_HOOK(signal)
SIGNAL_HOOK(bsd_signal)
SIGNAL_HOOK(ssignal)
SIGNAL_HOOK(sysv_signal)
SIGNAL_HOOK(__sysv_signal)
SIGNAL_HOOK(sigset)

HOOK int sigaltstack(const stack_t *stack, stack_t *old)
{
	return current_thread ? as_libc_result(altstack_set(current_thread, stack, old))
			      : NEXT(sigaltstack)(stack, old);
}

/* musl, and glibc from 2.34, install a handler for the sample signal at the first of these. */
HOOK int pthread_cancel(pthread_t handle)
{
	if (!recorder_is_on)
		return NEXT(pthread_cancel)(handle);
	/* A thread that cancels itself must not end before ours is back. */
	int state;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	int result = NEXT(pthread_cancel)(handle);
	sample_signal_reinstall();
	pthread_setcancelstate(state, NULL);
	return result;
}
