/* What the quick walk remembers of a thread's previous stack. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { MEMO_FRAMES = 256, MEMO_MODULES = 4 };

/* Zero it once. It holds only permanent modules, and is checked against the stack before use. */
struct walk_memo {
	uint64_t root_sp;
	size_t count;
	struct memo_module {
		uint64_t start, size, first_frame;
	} modules[MEMO_MODULES];
	/* Outermost first. */
	struct memo_frame {
		uint64_t pc; /* the return address, as it lay on the stack */
		uint64_t frame;
		uint64_t fp;	    /* 0 unless the walk from here on depends on it */
		int32_t pc_at;	    /* where its callee saved the pc, from root_sp */
		int16_t sp_from_pc; /* from there to this frame's sp */
		int16_t fp_from_pc; /* and to where the fp was saved; 0 if that needs no check */
	} frames[MEMO_FRAMES];
	/* A walk's frames, until it knows how far from the root they lie. Filled from the end. */
	struct walk_step {
		uint64_t pc, sp, fp;
		uint64_t rule; /* its bits: with bit fields, a step would not stay in registers */
	} steps[MEMO_FRAMES];
};
