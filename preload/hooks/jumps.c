/* Jumps and context switches, which may leave a handler or take its frame along. */
#include <setjmp.h>

#include "engine/host/altstack.h"
#include "hooks/hook.h"
#include "self/process.h"

// NOLINTNEXTLINE(readability-redundant-declaration): declared only with _FORTIFY_SOURCE
_Noreturn void __longjmp_chk(jmp_buf target, int value);

/* libc allows a jump to lower addresses only from the alternate stack that the kernel knows. */
HOOK void __longjmp_chk(jmp_buf target, int value)
{
	if (current_thread && altstack_holds(&current_thread->host_altstack, &value))
		NEXT(siglongjmp)(target, value);
	NEXT(__longjmp_chk)(target, value);
	__builtin_unreachable();
}

/* The kernel uses only the first word of a mask. */
static unsigned long *saver_of(ucontext_t *context)
{
	return &context->uc_sigmask.__val[COUNT_OF(context->uc_sigmask.__val) - 1];
}

/*
 * A green thread that a handler has preempted may go on in another thread. The handler's return
 * would then install the first thread's signal stack there. The kernel ignores one of no size.
 */
static void clear_saved_altstack(struct thread *saver, uint64_t sp)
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
	if (saver && saver != thread && process.threaded)
		clear_saved_altstack(saver, arch_context_position(to).sp);
	if (from)
		*saver_of(from) = (unsigned long)thread;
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
	return NEXT(setcontext)(context);
}
