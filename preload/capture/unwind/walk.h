/* The state of a full walk, which the ways of finding a caller share. */
#pragma once
#include "capture/modules/view.h"
#include "capture/unwind/stack_memory.h"

/* Stands for a frame pointer that is not known. Nothing can be read through it. */
enum { UNKNOWN_FP = 1 };

struct walk {
	struct target *target;
	struct registers registers;
	struct stack_memory *memory;
	struct stack *stack;
	struct module_view view;
	struct module *module; /* of the current frame; NULL in generated code */
	bool uses_cfi, uses_fp;
	bool reads_code;     /* it derives frames from machine code */
	bool is_strict;	     /* it follows a frame pointer only to where a call returns */
	bool took_fp;	     /* it has followed one without that check */
	bool sp_is_rough;    /* a frame pointer has led here, and the true sp may be higher */
	bool interrupted;    /* the pc is no return address */
	bool is_exact;	     /* the latest step was not by a frame pointer or a runtime */
	bool is_live;	     /* only CFI has led here, on a live stack */
	uint64_t stuck_sp;   /* of the last frame, if nothing describes that; else 0 */
	struct trail *trail; /* may be NULL */
	size_t first_step, first_depth;
	size_t steps, signal_frames, generated_flows;
	size_t careful_steps; /* this many are taken by libunwind, which keeps all registers */
};

/* Whether the sp lies on some other stack than the one that the thread started on. */
static inline bool walk_is_off_thread_stack(const struct walk *walk, uint64_t sp)
{
	enum { USUAL_STACK_BYTES = 8 << 20 };
	const struct stack_memory *memory = walk->memory;
	if (memory->is_copy)
		return memory->top - sp > USUAL_STACK_BYTES;
	return !memory->size &&
	       (memory->top - sp > USUAL_STACK_BYTES || sp - memory->start < memory->top - sp);
}

static inline enum step_result walk_step_by_rule(struct walk *walk, union rule rule)
{
	struct registers *registers = &walk->registers;
	uint64_t cfa =
		(rule.kind == RULE_FROM_SP ? registers->sp : registers->fp) + rule.cfa_offset;
	uint64_t pc = registers->link, fp_address = cfa + 8 * (int64_t)rule.fp_slot;
	if (cfa < registers->sp + !walk->interrupted)
		return STEP_FAILED;
	if (rule.return_slot
		    ? !stack_memory_read(walk->memory, cfa + 8 * (int64_t)rule.return_slot, &pc)
		    : !pc)
		return STEP_FAILED;
	/* In an epilogue the CFI still points at the slot from which fp has been popped. */
	bool is_popped = fp_address < registers->sp && walk->memory->is_copy;
	if (rule.fp_slot && !is_popped &&
	    !stack_memory_read(walk->memory, fp_address, &registers->fp))
		return STEP_FAILED;
	registers->pc = arch_strip_address(pc);
	registers->sp = cfa;
	registers->link = registers->known = 0;
	return STEP_DONE;
}

/* A quick test for a word on the stack at sp. */
static inline bool may_be_code(uint64_t word, uint64_t sp)
{
	enum { LOWEST_CODE = 64 << 10, ADDRESS_BITS = 47, SURELY_STACK = 4 << 10 };
	return word >= LOWEST_CODE && !(word >> ADDRESS_BITS) && word - sp > SURELY_STACK;
}
