/*
 * The common case of unwinding, in one tight loop: a known stack, and only frames with plain
 * rules. Most of a stack is as it was at the previous sample. Once the walk meets a frame that
 * it remembers, it compares the remaining return addresses where they lay, which needs no rule.
 */
#pragma once
#include "sample/arch.h"
#include "sample/stack_memory.h"

enum { MEMO_FRAMES = 256, MEMO_MODULES = 4 };

/* Zero it once. It holds only permanent modules, and is checked against the stack before use. */
struct walk_memo {
	uint64_t root_sp;
	size_t count;
	struct code_range {
		uint64_t start, size, first_frame;
	} modules[MEMO_MODULES];
	/* Outermost first. */
	struct memo_frame {
		uint64_t pc; /* the return address, as it lay on the stack */
		uint64_t frame;
		uint64_t fp;		     /* 0 unless the walk from here on depends on it */
		uint32_t below_root;	     /* root_sp less this frame's sp */
		uint16_t pc_below, fp_below; /* how far below that sp its callee saved them, or 0 */
	} frames[MEMO_FRAMES];
};

struct stack;

/* Gives the same whole stack as the full walk, or returns false. */
bool quick_walk(const struct registers *registers, const struct stack_memory *memory,
		uint64_t time_ns, struct stack *stack);
