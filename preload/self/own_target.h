/* Our own process as a target, and the calls with which engines walk its stacks. */
#pragma once
#include <pthread.h>

#include "capture/runtimes/runtimes.h"
#include "capture/unwind/unwind.h"

extern struct target own_target __attribute__((visibility("hidden")));

/* Takes the identity from `process`: at start-up, and in the child of a fork. */
void own_target_begin(void);

/* is_live is as for modules_find. */
struct module *own_module_at(uint64_t runtime_addr, bool is_live);

/* After a walk of the calling thread's live stack. */
static inline void merge_own_frames(struct stack *stack)
{
	if (own_target.runtimes)
		runtimes_merge(&own_target, &(struct runtime_thread){.descriptor = pthread_self()},
			       stack);
}

static inline void unwind_context(const ucontext_t *context, struct stack_bounds *bounds,
				  struct stack *stack)
{
	do
		unwind_interrupted(&own_target, context, bounds, stack);
	while (runtimes_ask_for_sps(&own_target, stack));
	merge_own_frames(stack);
}

static inline void stack_memory_live(struct stack_memory *memory, struct stack_bounds *bounds,
				     uint64_t sp)
{
	stack_memory_in_place(memory, &own_target, bounds, sp);
}
