#include "base/text.h"
#include "engine/sample_signal.h"
#include "engine/threads.h"
#include "self/process.h"

size_t least_altstack_bytes;

static bool is_usable(const stack_t *stack)
{
	return !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= least_altstack_bytes;
}

/* Threads may share a stack for a crash handler, but their samples would overwrite each other. */
static bool may_take_samples_on_hosts(struct thread *thread)
{
	LARGE static struct thread *_Atomic users[256];
	const stack_t *stack = &thread->host.altstack;
	if (!is_usable(stack))
		return false;
	struct thread *_Atomic *slot =
		&users[hash_mix(0, (uint64_t)stack->ss_sp) % COUNT_OF(users)];
	struct thread *user = *slot;
	do
		if (user && user != thread && user->started &&
		    user->host.altstack.ss_sp == stack->ss_sp)
			return false;
	while (!atomic_compare_exchange_weak(slot, &user, thread));
	return true;
}

static void install_ours(struct thread *thread)
{
	stack_t ours = thread_signal_stack(thread);
	sys(SYS_sigaltstack, &ours, NULL);
}

static bool is_ours(struct thread *thread, const stack_t *stack)
{
	return stack->ss_sp == thread_signal_stack(thread).ss_sp;
}

void host_view_begin(struct thread *thread, uint64_t *real_mask)
{
	stack_t ours = thread_signal_stack(thread), *hosts = &thread->host.altstack;
	*hosts = (stack_t){.ss_flags = SS_DISABLE};
	if (sys(SYS_sigaltstack, &ours, hosts) == 0 && may_take_samples_on_hosts(thread))
		sys(SYS_sigaltstack, hosts, NULL);
	if (*real_mask & SAMPLE_BIT)
		host_view_believe(&thread->host, true, *real_mask);
	*real_mask &= ~SAMPLE_BIT;
}

bool host_view_end(struct thread *thread)
{
	stack_t none = {.ss_flags = SS_DISABLE}, old;
	if (sys(SYS_sigaltstack, &none, &old) < 0)
		return false;
	if (!is_ours(thread, &old) && !(old.ss_flags & SS_DISABLE))
		sys(SYS_sigaltstack, &old, NULL);
	return true;
}

static long swap_altstack(struct thread *thread, const stack_t *stack, stack_t *old)
{
	long result = arch_syscall(SYS_sigaltstack, 0, (long)old, 0, 0, 0, 0);
	if (result < 0)
		return result;
	bool runs_on_ours = is_ours(thread, old) && old->ss_flags & SS_ONSTACK;
	if (is_ours(thread, old))
		*old = thread->host.altstack;
	/* A change within a handler ends with the handler anyway. */
	if (!stack || runs_on_ours)
		return 0;
	if ((result = arch_syscall(SYS_sigaltstack, (long)stack, 0, 0, 0, 0, 0)) < 0 ||
	    !process_is_ours())
		return result;
	sys(SYS_sigaltstack, NULL, &thread->host.altstack);
	if (!may_take_samples_on_hosts(thread))
		install_ours(thread);
	return 0;
}

long host_view_set_altstack(const stack_t *stack, stack_t *old)
{
	stack_t wanted, spare;
	uint64_t mask;
	/* The arguments may overlap, and a bad one is the kernel's to refuse. */
	if (stack && range_is_readable(stack, sizeof *stack)) {
		wanted = *stack;
		stack = &wanted;
	}
	bool blocked = stack && mask_block_all(&mask);
	long result = swap_altstack(current_thread, stack, old ?: &spare);
	if (blocked)
		mask_restore(mask);
	return result;
}

static size_t room_below(const stack_t *stack, const char *sp)
{
	size_t room = sp - (const char *)stack->ss_sp;
	return room < stack->ss_size ? room : 0;
}

size_t host_view_altstack_room_at(struct thread *thread, const void *sp)
{
	stack_t ours = thread_signal_stack(thread);
	return room_below(&ours, sp) + room_below(&thread->host.altstack, sp);
}

size_t host_view_altstack_room(struct thread *thread)
{
	return host_view_altstack_room_at(thread, __builtin_frame_address(0));
}
