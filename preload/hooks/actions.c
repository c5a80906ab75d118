/* The ways to set a signal's action or the alternate stack. */
#include "engine/host/action.h"
#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "hooks/hook.h"

sighandler_t bsd_signal(int number, sighandler_t handler);

HOOK int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	if (recorder_is_on)
		return host_action_set(number, action, old, NEXT(sigaction));
	if (action)
		host_action_note_early(number);
	return NEXT(sigaction)(number, action, old);
}

static bool is_ours_to_set(int number, sighandler_t handler)
{
	return recorder_is_on && number == SAMPLE_SIGNAL && handler != SIG_ERR;
}

static sighandler_t set_handler(sighandler_t handler, int flags, uint64_t mask)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
	*mask_bits(&action.sa_mask) = mask;
	return host_action_set(SAMPLE_SIGNAL, &action, &old, NEXT(sigaction)) ? SIG_ERR
									      : old.sa_handler;
}

#define SIGNAL_HOOK(name, flags, mask)                                                             \
	HOOK sighandler_t name(int number, sighandler_t handler)                                   \
	{                                                                                          \
		return is_ours_to_set(number, handler) ? set_handler(handler, flags, mask)         \
						       : NEXT(name)(number, handler);              \
	}

SIGNAL_HOOK(signal, SA_RESTART, SAMPLE_BIT)
SIGNAL_HOOK(bsd_signal, SA_RESTART, SAMPLE_BIT)
SIGNAL_HOOK(ssignal, SA_RESTART, SAMPLE_BIT)
SIGNAL_HOOK(sysv_signal, SA_RESETHAND | SA_NODEFER, 0)
SIGNAL_HOOK(__sysv_signal, SA_RESETHAND | SA_NODEFER, 0)

HOOK int sigignore(int number)
{
	if (!is_ours_to_set(number, SIG_IGN))
		return NEXT(sigignore)(number);
	return set_handler(SIG_IGN, 0, 0) == SIG_ERR ? -1 : 0;
}

HOOK sighandler_t sigset(int number, sighandler_t handler)
{
	if (!is_ours_to_set(number, handler))
		return NEXT(sigset)(number, handler);
	sigset_t set = {{SAMPLE_BIT}}, old_mask;
	struct sigaction old;
	sigaction(number, handler == SIG_HOLD ? NULL : &(struct sigaction){.sa_handler = handler},
		  &old);
	sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &set, &old_mask);
	return *mask_bits(&old_mask) & SAMPLE_BIT ? SIG_HOLD : old.sa_handler;
}

/* libc's own would change the flags of our handler. */
HOOK int siginterrupt(int number, int interrupts)
{
	struct sigaction action;
	if (!is_ours_to_set(number, SIG_DFL) || sigaction(number, NULL, &action))
		return NEXT(siginterrupt)(number, interrupts);
	action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
	return sigaction(number, &action, NULL);
}

HOOK int sigaltstack(const stack_t *stack, stack_t *old)
{
	return current_thread ? as_libc_result(host_view_set_altstack(stack, old))
			      : NEXT(sigaltstack)(stack, old);
}
