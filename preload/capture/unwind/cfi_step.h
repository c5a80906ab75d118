/* Has libunwind follow the CFI that fits no plain rule: expressions, and other registers. */
#pragma once
#include "capture/target.h"
#include "capture/unwind/cfi_rows.h"
#include "capture/unwind/stack_memory.h"

/* Loads libunwind now rather than when it is first needed. Returns whether it is there. */
bool cfi_load_libunwind(const struct target *target);

/* The rule for just this pc. An expression often comes down to a plain one, as in a PLT. */
union rule cfi_learn_rule(const struct target *target, const struct cfi_function *function,
			  uint64_t runtime_addr);

/* Replaces registers by the caller's. runtime_addr lies in the current instruction. */
enum step_result cfi_step(const struct module *module, uint64_t runtime_addr,
			  struct registers *registers, struct stack_memory *memory);
