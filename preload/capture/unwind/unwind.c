#include "capture/unwind/unwind.h"

#include <string.h>

#include "base/util.h"
#include "capture/modules/remapped_code.h"
#include "capture/modules/view.h"
#include "capture/unwind/cfi_step.h"
#include "capture/unwind/machine_code.h"
#include "capture/unwind/quick_walk.h"
#include "capture/unwind/rules.h"

/* How far below the top of its stack libc's code for starting a thread may have its frame. */
enum { START_FRAMES_BYTES = 1024, START_CODE_BYTES = 64 };

/* How far from __libc_start_main the call of main may lie. */
enum { LIBC_START_BYTES = 512 };

enum { LONGEST_FRAMELESS_LEAF = 1024 };

/* A jump caught half way can make a signal frame lead to itself, and each such step is slow. */
enum { MOST_SIGNAL_FRAMES = 16 };

struct walk {
	struct target *target;
	struct registers registers;
	struct stack_memory *memory;
	struct stack *stack;
	struct module_view view;
	struct module *module; /* of the current frame; NULL in generated code */
	bool uses_cfi, uses_fp;
	bool sp_is_rough;    /* a frame pointer has led here, and the true sp may be higher */
	bool interrupted;    /* the pc is no return address */
	bool is_live;	     /* only CFI has led here, on a live stack */
	struct trail *trail; /* may be NULL */
	size_t first_step, first_depth;
	size_t steps, signal_frames;
	size_t careful_steps; /* this many are taken by libunwind, which keeps all registers */
};

static enum step_result step_by_rule(struct walk *walk, union rule rule)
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

static bool read_code(struct walk *walk, uint8_t code[ARCH_CODE_BYTES])
{
	uint64_t pc = walk->registers.pc;
	struct stack_memory *memory = walk->memory;
	const uint8_t *bytes =
		walk->module ? module_bytes(walk->module, pc, ARCH_CODE_BYTES) : NULL;
	if (!bytes && memory->fetch)
		return memory->fetch(memory->source, pc, code, ARCH_CODE_BYTES);
	/* By the time that a copy is unwound, generated code may be gone. */
	if (!bytes && (memory->is_copy || !stack_memory_can_read(memory, pc) ||
		       !stack_memory_can_read(memory, pc + ARCH_CODE_BYTES - 1)))
		return false;
	memcpy(code, bytes ?: (const void *)pc, ARCH_CODE_BYTES);
	return true;
}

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

static enum step_result step_without_cfi(struct walk *walk)
{
	struct registers *registers = &walk->registers;
	uint8_t code[ARCH_CODE_BYTES];
	if (is_at_thread_start(walk))
		return STEP_OUTERMOST;
	if (!walk->uses_fp)
		return STEP_FAILED;
	walk->is_live = false;
	int words = (walk->interrupted || !walk->module) && read_code(walk, code)
			    ? arch_frameless_words(code, walk->interrupted)
			    : -1;
	walk->sp_is_rough = words && arch.locals_lie_above_fp;
	if (words < 0 && is_frameless_leaf(walk))
		words = !registers->link;
	if (words >= 0)
		return step_by_rule(walk,
				    (union rule){{8 * words, words ? -1 : 0, 0, RULE_FROM_SP, 0}});
	/* Go calls C and its scheduler on other stacks, which may lie anywhere. */
	if (walk->module && walk->module->is_go)
		registers->sp = 0;
	return registers->fp < registers->sp ? STEP_FAILED : step_by_rule(walk, RULE_OF_FP_CHAIN);
}

/* Without the sp, CFI helps only if fp points at the frame's saved fp and return address. */
static enum step_result step_from_rough_sp(struct walk *walk, union rule rule)
{
	if (rule.kind == RULE_FROM_SP && rule.fp_slot && rule.return_slot == rule.fp_slot + 1) {
		rule.kind = RULE_FROM_FP;
		rule.cfa_offset = -8 * rule.fp_slot;
	}
	walk->sp_is_rough = false;
	return rule.kind == RULE_FROM_FP ? step_by_rule(walk, rule) : STEP_FAILED;
}

/* Returns whether the pc is the kernel's return from a handler, and the walk has passed it. */
static bool pass_signal_frame(struct walk *walk)
{
	uint64_t values[MAX_REGISTERS + 1], at = walk->registers.sp + arch.signal_registers_offset;
	uint8_t code[ARCH_CODE_BYTES];
	if (!arch.signal_return_code || walk->sp_is_rough ||
	    (walk->module && !(walk->module->flags & LOG_MODULE_VDSO)) || !read_code(walk, code) ||
	    memcmp(code, &arch.signal_return_code, sizeof code))
		return false;
	for (size_t i = 0; i < COUNT_OF(values); i++)
		if (!stack_memory_read(walk->memory, at + 8 * i, &values[i]))
			return false;
	arch_registers_from_perf(&walk->registers, values);
	return walk->interrupted = true;
}

/* Finds the frame's module, and whether it is fit to be shown. */
static bool locate(struct walk *walk, uint64_t address)
{
	const struct module *module = walk->module;
	if (module && address - module->start < module->size)
		return true;
	walk->module = modules_find(&walk->view, address, walk->is_live);
	/* libc may answer for the gaps between the loader's own segments too. */
	if (walk->module && module_covers(walk->module, address, 0))
		return true;
	walk->module = NULL;
	if (walk->view.unsure || frame_kind(address) != FRAME_GENERATED ||
	    (!walk->interrupted && !stack_memory_can_read(walk->memory, address)))
		return false;
	return walk->stack->has_generated_code = true;
}

static void extend_trail(struct walk *walk, struct trail_step step)
{
	if (!walk->trail)
		return;
	walk->trail->steps[walk->steps] = step;
	walk->trail->count = walk->steps + 1;
}

/* A runtime knows the frames of the code that it has generated. */
static enum step_result step_in_runtime(struct walk *walk)
{
	struct registers *registers = &walk->registers;
	struct trail_step step = {registers->pc - !walk->interrupted, registers->sp, registers->fp};
	if (!walk->target->step_generated)
		return STEP_DECLINED;
	enum step_result result = walk->target->step_generated(
		walk->target, registers, walk->memory, walk->interrupted, walk->stack);
	if (result == STEP_DECLINED)
		return result;
	extend_trail(walk, step);
	walk->interrupted = walk->sp_is_rough = walk->is_live = false;
	registers->link = registers->known = 0;
	return result;
}

static enum step_result take_frame(struct walk *walk)
{
	struct stack *stack = walk->stack;
	uint64_t pc = walk->registers.pc = remapped_code_origin(walk->target, walk->registers.pc);
	bool is_root = pc && pc == walk->target->roots.context;
	uint64_t address = pc - !(walk->interrupted || is_root);
	/* Coroutine libraries end their stacks with a null return address. */
	if (!pc && !walk->interrupted && walk->memory->top - walk->registers.sp > 8 << 20)
		return STEP_OUTERMOST;
	bool is_fit = locate(walk, address);
	if (pass_signal_frame(walk))
		return STEP_DONE;
	if (!is_fit)
		return STEP_FAILED;

	const struct module *module = walk->module;
	enum step_result result = module ? STEP_DECLINED : step_in_runtime(walk);
	if (result != STEP_DECLINED)
		return result;
	uint64_t frame = module ? frame_in(module, address) : address;
	union rule rule = module && walk->uses_cfi ? rule_at(walk->target, module, address)
						   : (union rule){.kind = RULE_NO_CFI};
	if (rule.kind == RULE_NO_CFI && module && !module_covers(module, address, PF_X))
		return STEP_FAILED;
	if ((!module || !module->is_ours) &&
	    !stack_push(stack, frame + (rule.kind == RULE_SIGNAL ? pc - address : 0),
			walk->registers.sp))
		return STEP_FAILED;
	extend_trail(walk, (struct trail_step){address, walk->registers.sp, walk->registers.fp});
	if (is_root || rule.kind == RULE_OUTERMOST)
		return STEP_OUTERMOST;

	if (rule.kind == RULE_NO_CFI)
		result = step_without_cfi(walk);
	else if (walk->sp_is_rough)
		result = step_from_rough_sp(walk, rule);
	else if ((rule.kind == RULE_FROM_SP || rule.kind == RULE_FROM_FP) &&
		 walk->steps >= walk->careful_steps)
		result = step_by_rule(walk, rule);
	else
		result = cfi_step(module, address, &walk->registers, walk->memory);
	walk->interrupted = rule.kind == RULE_SIGNAL;
	walk->signal_frames += walk->interrupted;
	return walk->signal_frames > MOST_SIGNAL_FRAMES ? STEP_FAILED : result;
}

static enum step_result walk_from(struct walk *walk, const struct registers *registers)
{
	enum step_result result = STEP_DONE;
	walk->registers = *registers;
	walk->interrupted = !walk->first_step;
	walk->is_live = !walk->memory->is_copy;
	walk->sp_is_rough = false;
	walk->signal_frames = 0;
	walk->stack->depth = walk->first_depth;
	for (walk->steps = walk->first_step; result == STEP_DONE && walk->steps < LOG_MAX_DEPTH;
	     walk->steps++)
		result = take_frame(walk);
	return result;
}

static void walk_stack(const struct registers *registers, struct stack_memory *memory,
		       uint64_t time_ns, struct trail *trail, struct stack *stack)
{
	enum { MOST_RESTARTS = 3 };
	struct walk walk;
	walk.target = memory->target;
	walk.memory = memory;
	walk.stack = stack;
	walk.view = (struct module_view){.target = walk.target, .time_ns = time_ns};
	walk.module = NULL;
	walk.uses_cfi = walk.target->unwind != UNWIND_FP;
	walk.uses_fp = walk.target->unwind != UNWIND_DWARF;
	walk.careful_steps = 0;
	walk.trail = trail;
	walk.first_step = trail ? trail->count : 0;
	walk.first_depth = stack->depth;

	enum step_result result = walk_from(&walk, registers);
	for (int i = 0;
	     i < MOST_RESTARTS && result == STEP_NEEDS_REGISTERS && walk.steps > walk.careful_steps;
	     i++) {
		walk.careful_steps = walk.steps;
		result = walk_from(&walk, registers);
	}
	modules_close_view(&walk.view);
	memory->missed |= walk.view.unsure;
	stack->complete = result == STEP_OUTERMOST && stack->depth;
	stack->extent = walk.registers.sp - registers->sp;
}

void unwind_onward(const struct registers *registers, struct stack_memory *memory,
		   struct trail *trail, struct stack *stack)
{
	walk_stack(registers, memory, 0, trail, stack);
}

static void walk_slowly(const struct registers *registers, struct stack_memory *memory,
			uint64_t time_ns, struct stack *stack)
{
	stack->depth = 0;
	stack->has_generated_code = stack->is_inferred = false;
	walk_stack(registers, memory, time_ns, NULL, stack);
	if (!stack->depth)
		stack_push(stack, 0, registers->sp);
}

void unwind_stack(const struct registers *registers, struct stack_memory *memory, uint64_t time_ns,
		  struct stack *stack)
{
	if (!quick_walk(registers, memory, time_ns, stack))
		walk_slowly(registers, memory, time_ns, stack);
}

__attribute__((hot)) void unwind_interrupted(struct target *target, const ucontext_t *context,
					     struct stack_bounds *bounds, struct stack *stack)
{
	const struct position start = arch_context_position(context);
	if (quick_walk_live(target, &start, stack_bounds_end(bounds, start.sp), stack))
		return;
	struct registers registers;
	struct stack_memory memory;
	arch_registers_from_context(&registers, context);
	stack_memory_in_place(&memory, target, bounds, registers.sp);
	walk_slowly(&registers, &memory, 0, stack);
}

void unwind_prepare(struct target *target)
{
	if (target->unwind == UNWIND_FP)
		return;
	rule_cache_open(&target->rules);
	cfi_load_libunwind(target);
}
