#include "engine/host/action.h"

#include "capture/modules/modules.h"
#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "self/process.h"

enum { SIGNALS = 64 };

static sigaction_function *libc_sigaction;
static signal_handler *our_handler;

/* A handler in another thread reads one copy while the next is written. */
static struct sigaction versions[4];
static atomic_uint current, latest;
static atomic_bool is_go;

/* For each other signal, the host's handler if we have inverted our bit in its mask. */
static void *_Atomic inverted[SIGNALS + 1];
static _Atomic uint64_t set_early;

static struct sigaction *host_action(void)
{
	return &versions[current % COUNT_OF(versions)];
}

static bool is_handler(const struct sigaction *action)
{
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

bool host_action_has_handler(void)
{
	return is_handler(host_action());
}

bool host_action_is_go(void)
{
	return is_go && host_action_has_handler();
}

/* The host's own signal must restart calls, and choose its stack, as the host asked. */
static int install_ours(struct sigaction *old)
{
	int flags = SA_RESTART | SA_ONSTACK;
	struct sigaction ours = {.sa_sigaction = our_handler};
	ours.sa_flags =
		SA_SIGINFO | (host_action_has_handler() ? host_action()->sa_flags & flags : flags);
	*mask_bits(&ours.sa_mask) = UINT64_MAX;
	return libc_sigaction(SAMPLE_SIGNAL, &ours, old);
}

static void check_for_go(struct recorder_call *call)
{
	struct module_view view = {0};
	const struct module *module = modules_find(&view, (uint64_t)call->argument, true);
	is_go |= module && module->is_go;
	modules_close_view(&view);
}

static void adopt(const struct sigaction *action)
{
	int go_flags = SA_SIGINFO | SA_ONSTACK;
	if (is_handler(action) && (action->sa_flags & go_flags) == go_flags)
		recorder_call(check_for_go, action->sa_handler);
	unsigned version = ++latest;
	versions[version % COUNT_OF(versions)] = *action;
	*mask_bits(&versions[version % COUNT_OF(versions)].sa_mask) &=
		~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP));
	current = version;
}

static int set_sample_action(const struct sigaction *action, struct sigaction *old,
			     sigaction_function *change)
{
	struct sigaction before = *host_action();
	int result = 0;
	if (action && !process_is_ours()) {
		result = change(SAMPLE_SIGNAL, action, NULL);
	} else if (action) {
		/* Ignoring a signal discards a pending one. */
		if (!is_handler(action))
			libc_sigaction(SAMPLE_SIGNAL, action, NULL);
		adopt(action);
		result = install_ours(NULL);
	}
	if (old && !result)
		*old = before;
	return result;
}

/*
 * An alternate stack may have no room for a second signal frame, so a handler that runs there
 * blocks samples. Any other is sampled, unless it singles the signal out, and no stand-in would
 * keep the host's own away.
 */
static bool must_invert(const struct sigaction *action)
{
	uint64_t mask = *mask_bits(&action->sa_mask);
	if (!is_handler(action))
		return false;
	if (action->sa_flags & SA_ONSTACK)
		return !(mask & SAMPLE_BIT);
	return mask & SAMPLE_BIT && mask & STAND_IN_BIT;
}

int host_action_set(int number, const struct sigaction *action, struct sigaction *old,
		    sigaction_function *change)
{
	if (number == SAMPLE_SIGNAL)
		return set_sample_action(action, old, change);
	if (number < 1 || number > SIGNALS)
		return change(number, action, old);
	struct sigaction real;
	void *was_inverted = inverted[number], *now_inverted = NULL;
	if (action) {
		real = *action;
		if (must_invert(action)) {
			*mask_bits(&real.sa_mask) ^= SAMPLE_BIT;
			now_inverted = real.sa_handler;
		}
	}
	int result = change(number, action ? &real : NULL, old);
	if (!result && old && was_inverted && old->sa_handler == was_inverted)
		*mask_bits(&old->sa_mask) ^= SAMPLE_BIT;
	if (!result && action && now_inverted != was_inverted && process_is_ours())
		inverted[number] = now_inverted;
	return result;
}

void host_action_note_early(int number)
{
	if (number >= 1 && number <= SIGNALS && number != SAMPLE_SIGNAL)
		set_early |= SIGNAL_BIT(number);
}

bool host_action_start(signal_handler *handler)
{
	struct sigaction action = {0};
	our_handler = handler;
	/* Sanitizers leave this name of sigaction alone. */
	libc_sigaction = objects_next_function("__sigaction");
	if (!libc_sigaction || install_ours(&action))
		return false;
	adopt(&action);
	if (is_handler(&action))
		install_ours(NULL);
	for (int number = 1; number <= SIGNALS; number++)
		if (set_early & SIGNAL_BIT(number) && !libc_sigaction(number, NULL, &action))
			host_action_set(number, &action, NULL, libc_sigaction);
	return true;
}

signal_handler *host_action_enter(const ucontext_t *context)
{
	struct sigaction *action = host_action();
	signal_handler *handler = action->sa_sigaction;
	if (!is_handler(action))
		return NULL;
	if (action->sa_flags & SA_RESETHAND)
		action->sa_handler = SIG_DFL;
	mask_change(SIG_SETMASK, *mask_bits(&context->uc_sigmask) | *mask_bits(&action->sa_mask) |
					 (action->sa_flags & SA_NODEFER ? 0 : SAMPLE_BIT));
	return handler;
}

void host_action_before_exec(void)
{
	if (host_action()->sa_handler == SIG_IGN)
		libc_sigaction(SAMPLE_SIGNAL, host_action(), NULL);
}

void host_action_after_exec(void)
{
	if (host_action()->sa_handler == SIG_IGN)
		install_ours(NULL);
}
