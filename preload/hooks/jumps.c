/* Jumps and context switches, which take a signal mask and perhaps a handler's frame along. */
#include <setjmp.h>

#include "engine/host/action.h"
#include "engine/sample_signal.h"
#include "engine/threads.h"
#include "hooks/hook.h"
#include "self/process.h"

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

/* The kernel uses only the first word of a mask. */
static unsigned long *saver_of(ucontext_t *context)
{
	return &context->uc_sigmask.__val[COUNT_OF(context->uc_sigmask.__val) - 1];
}

/*
 * A green thread that a handler has preempted may go on in another thread. The handler's return
 * would then install the first thread's signal stack there. The kernel ignores one of no size.
 */
static void disown_signal_stack(struct thread *saver, uint64_t sp)
{
	enum { HANDLER_BYTES = 4096 };
	stack_t theirs = thread_signal_stack(saver);
	uint64_t end = sp + HANDLER_BYTES;
	if (!range_is_readable((void *)sp, HANDLER_BYTES))
		end = page_is_readable(sp) ? round_up(sp, SMALL_PAGE) : sp;
	for (uint64_t at = round_up(sp, 8); at + sizeof theirs <= end; at += 8) {
		stack_t *saved = (stack_t *)at;
		if (saved->ss_sp == theirs.ss_sp && saved->ss_size == theirs.ss_size)
			saved->ss_size = 0;
	}
}

__attribute__((noinline)) static void before_switch(ucontext_t *from, ucontext_t *to)
{
	struct thread *thread = current_thread;
	if (!thread || !to)
		return;
	struct thread *saver = (struct thread *)*saver_of(to);
	uint64_t sp = arch_context_position(to).sp, *mask = mask_bits(&to->uc_sigmask);
	if (saver && saver != thread && process.threaded)
		disown_signal_stack(saver, sp);
	if (from)
		*saver_of(from) = (unsigned long)thread;
	/* A context that blocks every signal is sampled, like a thread that does. */
	if (*mask & SAMPLE_BIT && *mask & STAND_IN_BIT && !thread->host.stepped_aside &&
	    !host_action_has_handler() && !host_view_altstack_room(thread) &&
	    !host_view_altstack_room_at(thread, (void *)sp))
		*mask &= ~SAMPLE_BIT;
}

/* It ends in a tail call, so what is saved is the caller's own context. */
HOOK int swapcontext(ucontext_t *from, const ucontext_t *to)
{
	before_switch(from, (ucontext_t *)to);
	return NEXT(swapcontext)(from, to);
}

HOOK int setcontext(const ucontext_t *context)
{
	before_switch(NULL, (ucontext_t *)context);
	before_jump(jump_to_context, (struct jump){(void *)context, 0}, &context->uc_sigmask);
	return NEXT(setcontext)(context);
}
