/* Steps through frames by their call frame information, with libunwind behind our accessors. */
#pragma once
#include "sample/arch.h"
#include "sample/cfi_rows.h"
#include "sample/modules.h"
#include "sample/stack_memory.h"

enum rule_kind {
	RULE_UNKNOWN, /* libunwind was busy: ask again next time */
	RULE_FROM_SP, /* the caller's sp, or CFA, is this frame's sp plus cfa_offset */
	RULE_FROM_FP,
	RULE_OUTERMOST,
	RULE_NO_CFI,
	RULE_COMPLEX, /* needs cfi_step */
	RULE_SIGNAL,  /* likewise, and the next frame was interrupted rather than calling */
};

/* How to get from one pc to its caller. Slots are words from the CFA; 0 means still in its
 * register. */
union rule {
	struct {
		int64_t cfa_offset : 24;
		int64_t return_slot : 14;
		int64_t fp_slot : 14;
		uint64_t kind : 4;
		uint64_t reach : 8; /* for the cache */
	};
	uint64_t bits;
};

/* That of a frame whose fp points at its caller's, with the return address above. */
#define RULE_OF_FP_CHAIN ((union rule){{16, -1, -2, RULE_FROM_FP, 0}})

/* Loads libunwind on the first call. */
bool cfi_is_available(void);

/* True once loading has been tried, and has failed. */
bool cfi_is_missing(void);

/* *row becomes the addresses for which the rule holds. */
union rule cfi_learn_rule(const struct module *module, uint64_t runtime_addr,
			  struct code_span *row);

enum step_result { STEP_DONE, STEP_OUTERMOST, STEP_FAILED, STEP_NEEDS_REGISTERS };

/* Replaces registers by the caller's. runtime_addr lies in the current instruction. */
enum step_result cfi_step(const struct module *module, uint64_t runtime_addr,
			  struct registers *registers, struct stack_memory *memory);

void cfi_after_fork(void);
