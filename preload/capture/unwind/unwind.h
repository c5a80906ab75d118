/* Walks a stack: by cached rules where there is CFI, by frame pointers elsewhere. */
#pragma once
#include "abi/log_format.h"
#include "base/arch.h"
#include "capture/unwind/quick_walk.h"
#include "capture/unwind/stack_memory.h"

/* Zero it before its first use. */
struct stack {
	size_t depth;
	bool complete; /* it reaches the start of its thread or coroutine */
	bool has_generated_code;
	uint64_t extent; /* how far above the sp the walk ended */
	struct walk_memo memo;
	uint64_t frames[LOG_MAX_DEPTH]; /* innermost first, as frame_in packs them; never empty */
};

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

/* time_ns is when the copy in memory was taken; 0 if the stack is live. */
void unwind(const struct registers *registers, struct stack_memory *memory, uint64_t time_ns,
	    struct stack *stack);

/* The live stack of the code that a signal has interrupted. */
void unwind_context(const ucontext_t *context, struct stack_bounds *bounds, struct stack *stack);
