#include "engine/host/altstack.h"

#include "engine/host/signal_frame.h"
#include "engine/sample_signal.h"
#include "self/process.h"

#define AUTO_DISARM (1u << 31) /* SS_AUTODISARM */

static bool is_ours(struct thread *thread, const stack_t *stack)
{
	return stack->ss_sp == thread_signal_stack(thread).ss_sp;
}

/* Only the kernel can tell when a stack that disarms itself is free again, so that one stays. */
void altstack_begin(struct thread *thread)
{
	stack_t ours = thread_signal_stack(thread), *hosts = &thread->host_altstack;
	*hosts = (stack_t){.ss_flags = SS_DISABLE};
	if (sys(SYS_sigaltstack, &ours, hosts) == 0 && hosts->ss_size &&
	    hosts->ss_flags & AUTO_DISARM)
		sys(SYS_sigaltstack, hosts, NULL);
}

bool altstack_end(struct thread *thread)
{
	stack_t old;
	if (sys(SYS_sigaltstack, &thread->host_altstack, &old) < 0)
		return false;
	if (!is_ours(thread, &old))
		sys(SYS_sigaltstack, &old, NULL);
	return true;
}

/* The kernel is given the host's stack for a moment, and so judges it as it would without us. */
static long exchange(struct thread *thread, const stack_t *stack, stack_t *old)
{
	long result = arch_syscall(SYS_sigaltstack, 0, (long)old, 0, 0, 0, 0);
	if (result < 0)
		return result;
	bool runs_on_ours = is_ours(thread, old) && old->ss_flags & SS_ONSTACK;
	if (is_ours(thread, old)) {
		*old = thread->host_altstack;
		old->ss_flags |= altstack_holds(old, __builtin_frame_address(0)) ? SS_ONSTACK : 0;
	}
	/* A change within a handler ends with the handler anyway. */
	if (!stack || runs_on_ours)
		return 0;
	if (old->ss_flags & SS_ONSTACK)
		return -EPERM;
	result = arch_syscall(SYS_sigaltstack, (long)stack, 0, 0, 0, 0, 0);
	if (!result && process_is_ours())
		altstack_begin(thread);
	return result;
}

long altstack_set(struct thread *thread, const stack_t *stack, stack_t *old)
{
	stack_t wanted, spare;
	uint64_t mask;
	/* The arguments may overlap, and a bad one is the kernel's to refuse. */
	if (stack && range_is_readable(stack, sizeof *stack)) {
		wanted = *stack;
		stack = &wanted;
	}
	bool blocked = stack && mask_block_all(&mask);
	long result = exchange(thread, stack, old ?: &spare);
	if (blocked)
		mask_restore(mask);
	return result;
}

ptrdiff_t altstack_move_frame(struct thread *thread, ucontext_t *context)
{
	enum { ALIGNMENT = 64 };
	const stack_t ours = thread_signal_stack(thread), *hosts = &thread->host_altstack;
	const char *start = signal_frame_start(context), *end = (char *)ours.ss_sp + ours.ss_size;
	const char *sp = (const char *)arch_context_position(context).sp;
	if (!altstack_holds(&ours, start) || altstack_holds(&ours, sp))
		return 0;
	const char *top = altstack_holds(hosts, sp) ? sp - signal_red_zone_bytes
						    : (char *)hosts->ss_sp + hosts->ss_size;
	ptrdiff_t distance = ((uint64_t)top & -ALIGNMENT) - (uint64_t)end;
	if (!altstack_holds(hosts, start + distance))
		return 0;
	signal_frame_move(context, end, distance);
	return distance;
}
