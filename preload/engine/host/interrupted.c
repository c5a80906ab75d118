#include "engine/host/interrupted.h"

#include <linux/futex.h>

#include "base/sandbox.h"
#include "engine/host/short_transfer.h"
#include "engine/host/timer_safety.h"
#include "engine/sample_signal.h"

#ifndef SYS_poll
#define SYS_poll NO_SYSCALL
#endif

static int futex_command(const struct call *call)
{
	return call->number == SYS_futex ? call->arguments[1] & FUTEX_CMD_MASK : -1;
}

/* The kernel keeps what is left of these calls' relative timeouts, for restart_syscall. */
static bool has_restart_block(const struct call *call)
{
	return call->number == SYS_nanosleep || call->number == SYS_poll ||
	       (call->number == SYS_clock_nanosleep && !(call->arguments[1] & TIMER_ABSTIME)) ||
	       (futex_command(call) == FUTEX_WAIT && call->arguments[3]);
}

/* Of the calls that SA_RESTART applies to, those that any handler without it may interrupt. */
static bool is_slow(const struct call *call)
{
	static const short numbers[] = {SYS_read,   SYS_readv,	 SYS_write,    SYS_writev,
					SYS_sendto, SYS_sendmsg, SYS_recvfrom, SYS_recvmsg,
					SYS_accept, SYS_accept4, SYS_connect,  SYS_wait4,
					SYS_waitid, SYS_flock};
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (call->number == numbers[i])
			return true;
	return futex_command(call) == FUTEX_WAIT || futex_command(call) == FUTEX_WAIT_BITSET;
}

struct scratch {
	struct continuation continuation;
	struct transfer_rest rest;
};

/* The far end of our signal stack, which no handler reaches. */
static struct scratch *scratch_of(struct thread *thread)
{
	return thread_signal_stack(thread).ss_sp;
}

static bool is_cut_short(struct call *call, struct thread *thread)
{
	return call->state == CALL_RETURNED && thread &&
	       transfer_find_rest(call, &scratch_of(thread)->rest);
}

bool signal_ended_sleep(const ucontext_t *context)
{
	if (timer_safety() < TIMERS_NEED_RESTART)
		return false;
	struct call call = call_in_context(context);
	return call.state != CALL_NONE &&
	       (call.result == -EINTR || is_cut_short(&call, current_thread));
}

bool calls_need_restart(void)
{
	return CALLS_CAN_RESUME && timer_safety() == TIMERS_NEED_RESTART;
}

static void restart(ucontext_t *context, const struct call *call)
{
	bool resumes =
		has_restart_block(call) && !sandbox_refusal(SYS_restart_syscall, call->arguments);
	if (call->number == UNKNOWN_SYSCALL)
		timers_note_interruption();
	/* A close that fails has closed the descriptor all the same. */
	else if (call->number != SYS_close)
		call_rewind(context, resumes ? SYS_restart_syscall : call->number);
}

void interrupted_before_sample(ucontext_t *context)
{
	if (calls_need_restart())
		call_end_continuation(context);
}

void interrupted_after_sample(ucontext_t *context, struct thread *thread)
{
	if (!calls_need_restart())
		return;
	struct call call = call_in_context(context);
	if (call.state == CALL_KERNEL_REWOUND && is_slow(&call))
		call_mark_restarting(context);
	else if (call.state == CALL_RETURNED && call.result == -EINTR)
		restart(context, &call);
	else if (is_cut_short(&call, thread))
		call_continue(context, &call, &scratch_of(thread)->continuation);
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
