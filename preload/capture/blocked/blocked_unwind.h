/*
 * Walks the stack of another thread, of which only the pc and sp are known. Where a frame needs the
 * frame pointer before any has restored it, the function's code has to tell where the frame ends.
 * What stays in doubt is left out, as a gap.
 */
#pragma once
#include "capture/blocked/frame_search.h"
#include "capture/blocked/task_files.h"

/* Zero it, and start its files. For one thread. */
struct blocked_walker {
	struct task_files files;
	struct shape_cache shapes;
	struct trail trail;
	struct chosen_slots chosen;
};

/* routine is what the thread was started with, or 0. The stack means nothing unless the thread
 * turns out not to have run meanwhile. */
void unwind_blocked(struct blocked_walker *walker, struct target *target,
		    const struct task_position *position, uint64_t stack_top, uint64_t routine,
		    struct stack *stack);
