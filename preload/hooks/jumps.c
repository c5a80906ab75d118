/* Jumps out of a handler on an alternate stack, where the sample signal is blocked. */
#include <setjmp.h>

#include "engine/sample_signal.h"
#include "engine/threads.h"
#include "hooks/hook.h"

// NOLINTNEXTLINE(readability-redundant-declaration): declared only with _FORTIFY_SOURCE
_Noreturn void __longjmp_chk(jmp_buf target, int value);

struct jump {
	void *target;
	int value;
};

static void jump_to_buffer(void *argument)
{
	struct jump jump = *(struct jump *)argument;
	NEXT(siglongjmp)(jump.target, jump.value);
}

static void jump_to_context(void *argument)
{
	NEXT(setcontext)(((struct jump *)argument)->target);
}

/*
 * libc restores the mask before it leaves the stack, and a pending sample would overflow a small
 * one. A mask that lets samples in was saved outside the handler, so the whole stack is free once
 * we have moved to another. A jump that restores no mask would leave samples blocked.
 */
static void before_jump(void (*leave)(void *), struct jump jump, const sigset_t *restored)
{
	struct thread *thread = current_thread;
	size_t room = thread ? host_view_altstack_room(thread) : 0;
	if (room && room >= least_altstack_bytes && !restored && !thread->host.stepped_aside)
		mask_change(SIG_UNBLOCK, SAMPLE_BIT);
	if (room && room < least_altstack_bytes && restored && !(*mask_bits(restored) & SAMPLE_BIT))
		arch_call_on_stack(&jump, leave,
				   (char *)thread_signal_stack(thread).ss_sp + SIGNAL_STACK_BYTES);
}

#define JUMP_HOOK(name)                                                                            \
	HOOK void name(jmp_buf target, int value)                                                  \
	{                                                                                          \
		before_jump(jump_to_buffer, (struct jump){target, value},                          \
			    target->__mask_was_saved ? &target->__saved_mask : NULL);              \
		NEXT(name)(target, value);                                                         \
		__builtin_unreachable();                                                           \
	}

JUMP_HOOK(longjmp)
JUMP_HOOK(_longjmp)
JUMP_HOOK(siglongjmp)
JUMP_HOOK(__longjmp_chk)

HOOK int setcontext(const ucontext_t *context)
{
	before_jump(jump_to_context, (struct jump){(void *)context, 0}, &context->uc_sigmask);
	return NEXT(setcontext)(context);
}
