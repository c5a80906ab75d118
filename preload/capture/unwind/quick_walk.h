/*
 * The common case of unwinding, in one tight loop: a known stack, and only frames with plain
 * rules. Most of a stack is as it was at the previous sample. Once the walk meets a frame that
 * it remembers, it compares the remaining return addresses where they lay, which needs no rule.
 */
#pragma once
#include "capture/target.h"
#include "capture/unwind/stack_memory.h"

/* Gives the same whole stack as the full walk, or returns false. */
bool quick_walk(const struct registers *registers, const struct stack_memory *memory,
		uint64_t time_ns, struct stack *stack);

/* The same for a live stack of our own process, from the sp to end. */
bool quick_walk_live(struct target *target, const struct position *start, uint64_t end,
		     struct stack *stack);
