/* Steps through frames by their call frame information, with libunwind behind our accessors. */
#pragma once
#include "base/arch.h"
#include "capture/modules/modules.h"
#include "capture/unwind/cfi_rows.h"
#include "capture/unwind/stack_memory.h"

/* Loads libunwind on the first call. */
bool cfi_is_available(void);

/* True once loading has been tried, and has failed. */
bool cfi_is_missing(void);

/* *function is what the CFI says of the code around it; empty unless the rule is a plain one. */
union rule cfi_learn_rule(const struct module *module, uint64_t runtime_addr,
			  struct cfi_function *function);

enum step_result { STEP_DONE, STEP_OUTERMOST, STEP_FAILED, STEP_NEEDS_REGISTERS };

/* Replaces registers by the caller's. runtime_addr lies in the current instruction. */
enum step_result cfi_step(const struct module *module, uint64_t runtime_addr,
			  struct registers *registers, struct stack_memory *memory);

void cfi_after_fork(void);
