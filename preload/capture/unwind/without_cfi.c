#include "capture/unwind/without_cfi.h"

#include "base/util.h"
#include "capture/unwind/code_reader.h"
#include "capture/unwind/infer.h"
#include "capture/unwind/machine_code.h"
#include "capture/unwind/rules.h"

/* How far below the top of its stack libc's code for starting a thread may have its frame. */
enum { START_FRAMES_BYTES = 1024, START_CODE_BYTES = 64 };

/* How far from __libc_start_main the call of main may lie. */
enum { LIBC_START_BYTES = 512 };

enum { LONGEST_FRAMELESS_LEAF = 1024 };

/* Go's scheduler keeps a link to the goroutine that it has left, which may be anywhere by now. */
static bool is_at_go_scheduler(const struct walk *walk)
{
	const uint8_t *code = module_bytes(walk->module, walk->registers.pc, CODE_CALL_BYTES);
	return !walk->interrupted && !walk->memory->fetch && code && code_is_go_root(code, false);
}

/* Without CFI, any other function of libc's ends the chain of frame pointers just as well. */
static bool is_libc_start(const struct walk *walk)
{
	const struct registers *registers = &walk->registers;
	return !walk->interrupted &&
	       (registers->sp >= walk->memory->top ||
		walk->module->start == walk->target->roots.loader ||
		registers->pc - walk->target->roots.libc_start + LIBC_START_BYTES <
			2 * LIBC_START_BYTES);
}

static bool is_at_thread_start(const struct walk *walk)
{
	const struct module *module = walk->module;
	if (module && module->is_go)
		return !walk->registers.fp || is_at_go_scheduler(walk);
	/* Old toolchains, conda's among them, give _start no CFI. */
	if (!walk->interrupted &&
	    walk->registers.pc - walk->target->roots.entry < START_CODE_BYTES &&
	    walk->memory->top - walk->registers.sp < START_FRAMES_BYTES)
		return true;
	if (walk->target->roots.libc_lacks_cfi)
		return module && module->starts_threads && is_libc_start(walk);
	if (arch.libc_keeps_fp && walk->registers.fp)
		return false;
	if (module && !walk->uses_cfi && !arch.libc_keeps_fp && !is_libc_start(walk))
		return false;
	return module && (module->starts_threads || module->is_ours) &&
	       !(walk->interrupted && walk->uses_cfi &&
		 module->start != walk->target->roots.loader) &&
	       walk->memory->top - walk->registers.sp + START_FRAMES_BYTES <=
		       2 * START_FRAMES_BYTES;
}

/* A function that has made a call has the link register pointing into itself. */
static bool is_called_from_afar(struct walk *walk, uint64_t link)
{
	uint64_t saved;
	return !(stack_memory_read(walk->memory, walk->registers.fp + 8, &saved) &&
		 arch_strip_address(saved) == link) &&
	       modules_find(&walk->view, link, false);
}

/* Even with frame pointers, Go and GCC give a small leaf no frame, which would hide its caller. */
static bool is_frameless_leaf(struct walk *walk)
{
	const struct module *module = walk->module;
	uint64_t pc = walk->registers.pc;
	uint64_t top = arch_strip_address(walk->registers.link);
	if (!walk->interrupted || !module ||
	    (!top && !stack_memory_read(walk->memory, walk->registers.sp, &top)))
		return false;
	const uint8_t *call = module_bytes(module, top - ARCH_CALL_BYTES, ARCH_CALL_BYTES + 1);
	if (!call || !module_covers(module, top, PF_X))
		return walk->registers.link && is_called_from_afar(walk, top);
	uint64_t size = pc - module->bias - module_load_at(module, pc)->elf_addr;
	size = MIN(size, LONGEST_FRAMELESS_LEAF);
	const uint8_t *code = module_bytes(module, pc - size, size);
	return code && arch_is_frameless_leaf(call, top, code, size, pc);
}

/* A fiber's first function may not return: a trap follows its call, or a call of exit. */
static bool is_at_fiber_start(struct walk *walk)
{
	struct code_reader reader;
	return !walk->interrupted && walk->is_exact &&
	       walk_is_off_thread_stack(walk, walk->registers.sp) &&
	       code_flow_ends_in_trap(code_reader_start(&reader, walk->memory, walk->module),
				      walk->registers.pc);
}

static bool returns_to_cfi(struct walk *walk, uint64_t return_addr)
{
	const struct module *module = modules_find(&walk->view, return_addr - 1, false);
	return module && rule_at(walk->target, module, return_addr - 1).kind != RULE_NO_CFI;
}

/*
 * Runtimes push return addresses that follow no call, so at first the chain is taken on trust. Not
 * so where it leaves their code: if the fp is still that of some caller, frames would be skipped.
 */
static enum step_result step_by_checked_fp(struct walk *walk)
{
	struct registers *registers = &walk->registers;
	uint64_t return_addr = 0;
	bool has_fp = registers->fp >= registers->sp &&
		      (registers->fp < walk->memory->top + START_FRAMES_BYTES ||
		       walk_is_off_thread_stack(walk, registers->sp)) &&
		      stack_memory_read(walk->memory, registers->fp + 8, &return_addr);
	if (has_fp && !walk->is_strict && !returns_to_cfi(walk, return_addr)) {
		walk->took_fp = true;
	} else if (walk->module ? infer_from_entry(walk) : infer_from_return(walk)) {
		walk->is_exact = true;
		return STEP_DONE;
	} else if (!has_fp || !infer_may_return_to(walk, return_addr, registers->fp + 16)) {
		return STEP_FAILED;
	}
	return walk_step_by_rule(walk, RULE_OF_FP_CHAIN);
}

enum step_result step_without_cfi(struct walk *walk)
{
	struct registers *registers = &walk->registers;
	uint8_t code[ARCH_CODE_BYTES];
	bool is_go = walk->module && walk->module->is_go, reads_code = walk->reads_code && !is_go;
	if (reads_code && walk->module && infer_from_return(walk)) {
		walk->is_live = false;
		walk->is_exact = true;
		return STEP_DONE;
	}
	if (is_at_thread_start(walk) || (reads_code && walk->module && is_at_fiber_start(walk)))
		return STEP_OUTERMOST;
	if (!walk->uses_fp)
		return STEP_FAILED;
	walk->is_live = walk->is_exact = false;
	int words =
		(walk->interrupted || !walk->module) && code_read(walk->memory, walk->module,
								  registers->pc, code, sizeof code)
			? arch_frameless_words(code, walk->interrupted)
			: -1;
	walk->sp_is_rough = words && arch.locals_lie_above_fp;
	if (words < 0 && is_frameless_leaf(walk))
		words = !registers->link;
	if (words >= 0) {
		union rule rule = {{8 * words, words ? -1 : 0, 0, RULE_FROM_SP, 0}};
		walk->took_fp = true;
		if (!walk->is_strict || is_go)
			return walk_step_by_rule(walk, rule);
	}
	if (reads_code)
		return step_by_checked_fp(walk);
	/* Go calls C and its scheduler on other stacks, which may lie anywhere. */
	if (is_go)
		registers->sp = 0;
	return registers->fp < registers->sp ? STEP_FAILED
					     : walk_step_by_rule(walk, RULE_OF_FP_CHAIN);
}
