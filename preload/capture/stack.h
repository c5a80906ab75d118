/* What a walk gives, and what the writer takes. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "capture/frame.h"
#include "capture/unwind/memo.h"

/* Zero it before its first use. */
struct stack {
	size_t depth;
	bool complete; /* it reaches the start of its thread or coroutine */
	bool has_generated_code;
	bool has_interpreter; /* whose frames can be read only while the thread stands still */
	bool is_inferred;     /* a caller was found from machine code, for want of CFI */
	uint64_t extent;      /* how far above the sp the walk ended */
	/*
	 * NULL, or LOG_MAX_DEPTH words in which a walk leaves each frame's sp. The locals of
	 * frames[i] lie from sps[i] up to sps[i + 1].
	 */
	uint64_t *sps;
	struct walk_memo memo;
	uint64_t frames[LOG_MAX_DEPTH]; /* innermost first; never empty */
	uint64_t room_for_sps[LOG_MAX_DEPTH];
};

/* Adds a caller. Fails if the stack is full. */
static inline bool stack_push(struct stack *stack, uint64_t frame, uint64_t sp)
{
	if (stack->depth == LOG_MAX_DEPTH)
		return false;
	if (stack->sps)
		stack->sps[stack->depth] = sp;
	stack->frames[stack->depth++] = frame;
	return true;
}

/* How an attempt to get from a frame to its caller ended. */
enum step_result {
	STEP_DONE,
	STEP_OUTERMOST,
	STEP_FAILED,
	STEP_NEEDS_REGISTERS, /* the rule uses one that earlier steps did not restore */
	STEP_DECLINED,	      /* this method does not know the code; another may */
};
