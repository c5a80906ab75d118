#include "engine/host/action.h"

#include "engine/host/altstack.h"
#include "engine/host/interrupted.h"
#include "engine/host/signal_frame.h"
#include "engine/host/signal_quota.h"
#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "self/objects.h"
#include "self/own_target.h"
#include "self/process.h"
#include "self/record.h"

enum { SIGNALS = 64 };

static void *_Atomic handlers[SIGNALS + 1];
static _Atomic uint64_t without_siginfo, set_early;

/* Go asks the kernel for the alternate stack, and dies if its handler runs anywhere else. */
static atomic_bool has_go;

struct handler_choice signal_entry_choose(int number, char *sp, ucontext_t *context)
{
	/* Code that has read the action without libc may call the stub as a function. */
	bool is_delivery = sp == signal_frame_start(context);
	bool may_move = is_delivery && !has_go && current_thread;
	if (is_delivery)
		interrupted_before_handler(context, number);
	return (struct handler_choice){handlers[number],
				       may_move ? altstack_move_frame(current_thread, context) : 0};
}

static void check_for_go(struct recorder_call *call)
{
	const struct module *module = own_module_at((uint64_t)call->argument, true);
	if (!module || !module->is_go)
		return;
	has_go = true;
	log_add_flags(LOG_FLAG_GO);
}

static bool needs_stub(const struct sigaction *action)
{
	bool is_on_stack = action->sa_flags & SA_ONSTACK;
	if (!(is_on_stack || calls_need_restart()) || action->sa_handler == SIG_DFL ||
	    action->sa_handler == SIG_IGN || action->sa_sigaction == signal_entry)
		return false;
	if (is_on_stack && action->sa_flags & SA_SIGINFO && !has_go)
		recorder_call(check_for_go, action->sa_handler);
	return !has_go && process_is_ours();
}

int host_action_set(int number, const struct sigaction *action, struct sigaction *old,
		    sigaction_function *change)
{
	if (number < 1 || number > SIGNALS)
		return change(number, action, old);
	uint64_t bit = SIGNAL_BIT(number);
	void *previous = handlers[number];
	int added_flags = without_siginfo & bit ? SA_SIGINFO : 0;
	struct sigaction stub;
	if (action && !recorder_is_on) {
		set_early |= bit;
	} else if (action && needs_stub(action)) {
		handlers[number] = action->sa_handler;
		if (action->sa_flags & SA_SIGINFO)
			without_siginfo &= ~bit;
		else
			without_siginfo |= bit;
		stub = *action;
		stub.sa_sigaction = signal_entry;
		stub.sa_flags |= SA_SIGINFO;
		action = &stub;
	}
	int result = change(number, action, old);
	if (result || !old)
		return result;
	if (old->sa_sigaction == signal_entry) {
		old->sa_handler = previous;
		old->sa_flags &= ~added_flags;
	} else if (old->sa_sigaction == on_signal_overflow) {
		*old = (struct sigaction){.sa_handler = SIG_DFL};
	}
	return 0;
}

/* Puts the stub before a handler that has been set without it. */
static void take_over(int number)
{
	/* A sanitizer's sigaction would wrap the handler again. */
	const struct link_map *map = objects_libc();
	sigaction_function *change = map ? elf_function(map->l_ld, map->l_addr, "sigaction") : NULL;
	struct sigaction action;
	if (change && !change(number, NULL, &action) && needs_stub(&action))
		host_action_set(number, &action, NULL, change);
}

sighandler_t host_action_handler(int number, sighandler_t real)
{
	if (real == SIG_ERR)
		return real;
	sighandler_t seen = (void *)real == signal_entry	 ? (sighandler_t)handlers[number]
			    : (void *)real == on_signal_overflow ? SIG_DFL
								 : real;
	if (!recorder_is_on)
		set_early |= SIGNAL_BIT(number);
	else if (calls_need_restart())
		take_over(number);
	return seen;
}

void host_actions_start(void)
{
	for (int number = 1; set_early && number <= SIGNALS; number++)
		if (set_early & SIGNAL_BIT(number))
			take_over(number);
}
