#include "engine/host/interrupted.h"

#include "base/sandbox.h"
#include "engine/host/call_kinds.h"
#include "engine/host/short_transfer.h"
#include "engine/host/timer_safety.h"
#include "engine/sample_signal.h"
#include "engine/threads.h"

bool signal_ended_sleep(const ucontext_t *context)
{
	if (timer_safety() < TIMERS_NEED_RESTART)
		return false;
	struct call call = call_in_context(context);
	return call.state != CALL_NONE && (call.result == -EINTR || call_may_sleep(&call));
}

bool calls_need_restart(void)
{
	return CALLS_CAN_RESUME && timer_safety() == TIMERS_NEED_RESTART;
}

static void restart(ucontext_t *context, const struct call *call)
{
	bool resumes = call_has_restart_block(call) &&
		       !sandbox_refusal(SYS_restart_syscall, call->arguments);
	if (call->number == UNKNOWN_SYSCALL)
		timers_note_interruption();
	/* A close that fails has closed the descriptor all the same. */
	else if (call->number != SYS_close)
		call_rewind(context, resumes ? SYS_restart_syscall : call->number);
}

/* The state lies at the far end of our signal stack, which no handler reaches. */
static void continue_transfer(ucontext_t *context, struct call *call)
{
	struct {
		struct continuation continuation;
		struct transfer_rest rest;
	} *state = context->uc_stack.ss_sp;
	if (context->uc_stack.ss_size == SIGNAL_STACK_BYTES &&
	    transfer_find_rest(call, &state->rest))
		call_continue(context, call, &state->continuation);
}

void interrupted_before_sample(ucontext_t *context)
{
	if (calls_need_restart())
		call_end_continuation(context);
}

void interrupted_after_sample(ucontext_t *context)
{
	if (!calls_need_restart())
		return;
	struct call call = call_in_context(context);
	if (call.state == CALL_KERNEL_REWOUND && call_may_sleep(&call))
		call_mark_restarting(context);
	else if (call.state == CALL_RETURNED && call.result == -EINTR)
		restart(context, &call);
	else if (call.state == CALL_RETURNED)
		continue_transfer(context, &call);
}

static bool restarts_calls(int number)
{
	struct kernel_action action = {0};
	sys(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask);
	return action.flags & SA_RESTART;
}

void interrupted_before_handler(ucontext_t *context, int number)
{
	if (!calls_need_restart())
		return;
	call_end_continuation(context);
	enum call_state state = call_in_context(context).state;
	if (state == CALL_REWOUND || (state == CALL_RESTARTING && !restarts_calls(number)))
		call_interrupt(context);
	else if (state != CALL_RETURNED)
		return;
	call_mark_handled(context);
}
