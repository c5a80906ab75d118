/*
 * The kernel knows only our alternate stack, so no sample is ever written to one of the host's,
 * which may be small, shared or freed. The frames of the host's own signals are moved there.
 */
#pragma once
#include "engine/threads.h"

/* Installs ours in place of whatever the kernel has, which is taken to be the host's. */
void altstack_begin(struct thread *thread);

/* Installs the host's in its place. Returns false if ours is still in use. */
bool altstack_end(struct thread *thread);

/* sigaltstack as the host should see it. Returns 0 or -errno. */
long altstack_set(struct thread *thread, const stack_t *stack, stack_t *old);

/*
 * Moves a signal frame that is alone on our stack to where the kernel would have put it on the
 * host's. Returns by how much; 0 if the host has no stack, or no room on it.
 */
ptrdiff_t altstack_move_frame(struct thread *thread, ucontext_t *context);

static inline bool altstack_holds(const stack_t *stack, const void *sp)
{
	return (uint64_t)sp - (uint64_t)stack->ss_sp - 1 < stack->ss_size;
}
