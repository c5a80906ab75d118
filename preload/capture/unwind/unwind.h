/* Walks a stack: by cached rules where there is CFI, by machine code or frame pointers elsewhere.
 */
#pragma once
#include "capture/unwind/stack_memory.h"

/* The frames that a walk has passed, ours included. */
struct trail {
	size_t count;
	struct trail_step {
		uint64_t runtime_addr, sp, fp;
	} steps[LOG_MAX_DEPTH];
};

/*
 * Adds to stack, which may stay empty, and to trail. Unless the trail is empty, registers are those
 * of the caller of its last frame.
 */
void unwind_onward(const struct registers *registers, struct stack_memory *memory,
		   struct trail *trail, struct stack *stack);

/* Completes a stack by [gap] and the callers that are certain, if any. sp is its last frame's. */
void unwind_beyond_gap(struct stack_memory *memory, uint64_t sp, struct stack *stack);

/* time_ns is when the copy in memory was taken; 0 if the stack is live. */
void unwind_stack(const struct registers *registers, struct stack_memory *memory, uint64_t time_ns,
		  struct stack *stack);

/* The live stack of the code that a signal has interrupted in the calling thread. */
void unwind_interrupted(struct target *target, const ucontext_t *context,
			struct stack_bounds *bounds, struct stack *stack);

/* Does now what later walks would need files or new memory for. */
void unwind_prepare(struct target *target);
