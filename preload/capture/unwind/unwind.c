#include "capture/unwind/unwind.h"

#include <string.h>

#include "base/util.h"
#include "capture/modules/remapped_code.h"
#include "capture/runtimes/functions.h"
#include "capture/unwind/call_sites.h"
#include "capture/unwind/cfi_step.h"
#include "capture/unwind/code_reader.h"
#include "capture/unwind/fde_index.h"
#include "capture/unwind/gap.h"
#include "capture/unwind/quick_walk.h"
#include "capture/unwind/rules.h"
#include "capture/unwind/without_cfi.h"

/* A jump caught half way can make a signal frame lead to itself, and each such step is slow. */
enum { MOST_SIGNAL_FRAMES = 16 };

/* The search for callers beyond a gap ends after so much of the stack, or so many walks. */
enum { LONGEST_GAP = 64 << 10, MOST_GAP_WALKS = 64 };

/* Without the sp, CFI helps only if fp points at the frame's saved fp and return address. */
static enum step_result step_from_rough_sp(struct walk *walk, union rule rule)
{
	if (rule.kind == RULE_FROM_SP && rule.fp_slot && rule.return_slot == rule.fp_slot + 1) {
		rule.kind = RULE_FROM_FP;
		rule.cfa_offset = -8 * rule.fp_slot;
	}
	walk->sp_is_rough = false;
	return rule.kind == RULE_FROM_FP ? walk_step_by_rule(walk, rule) : STEP_FAILED;
}

static union rule rule_of(const struct walk *walk, uint64_t runtime_addr)
{
	return walk->module && walk->uses_cfi ? rule_at(walk->target, walk->module, runtime_addr)
					      : (union rule){.kind = RULE_NO_CFI};
}

/* Returns whether the pc is a return from a handler that has no CFI, and the walk has passed it. */
static bool pass_signal_frame(struct walk *walk)
{
	const struct module *module = walk->module;
	uint64_t values[MAX_REGISTERS + 1], pc = walk->registers.pc;
	uint64_t at = walk->registers.sp + arch.signal_registers_offset;
	uint8_t code[ARCH_CODE_BYTES];
	bool may_be_there =
		arch.libc_returns_from_signals
			? module && rule_of(walk, pc - !walk->interrupted).kind == RULE_NO_CFI
			: !module || module->flags & LOG_MODULE_VDSO;
	if (!may_be_there || walk->sp_is_rough ||
	    !code_read(walk->memory, module, pc, code, sizeof code) || !arch_is_signal_return(code))
		return false;
	for (size_t i = 0; i <= arch.register_count; i++)
		if (!stack_memory_read(walk->memory, at + 8 * i, &values[i]))
			return false;
	arch_registers_from_signal(&walk->registers, values);
	return walk->interrupted = true;
}

/* No call precedes the return address that a fiber's maker gives its first function. */
static bool is_planted_return(struct walk *walk, uint64_t pc)
{
	if (!walk->reads_code || !walk->is_exact || walk->interrupted || !walk->module ||
	    !walk_is_off_thread_stack(walk, walk->registers.sp))
		return false;
	const uint8_t *code = module_bytes(walk->module, pc - CODE_CALL_BYTES, CODE_CALL_BYTES);
	if (!code || walk->module->is_go || !module_covers(walk->module, pc, PF_X))
		return false;
	struct branch call = code_call_before(code, pc);
	return !call.target && !call.is_indirect && rule_of(walk, pc - 1).kind != RULE_SIGNAL;
}

static bool is_in_runtime_code(const struct target *target, uint64_t address)
{
	return address - target->runtime_code.start < target->runtime_code.size;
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
	    (!walk->interrupted && !is_in_runtime_code(walk->target, address) &&
	     !stack_memory_can_read(walk->memory, address)))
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
	walk->stuck_sp = 0;
	walk->interrupted = walk->sp_is_rough = walk->is_live = walk->is_exact = false;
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
		return ++walk->signal_frames > MOST_SIGNAL_FRAMES ? STEP_FAILED : STEP_DONE;
	if (!is_fit)
		return STEP_FAILED;
	if (is_planted_return(walk, pc)) {
		is_root = true;
		address = pc;
	}

	const struct module *module = walk->module;
	enum step_result result = module ? STEP_DECLINED : step_in_runtime(walk);
	if (result != STEP_DECLINED)
		return result;
	uint64_t frame = module ? frame_in(module, address) : address;
	union rule rule = rule_of(walk, address);
	if (rule.kind == RULE_NO_CFI && module && !module_covers(module, address, PF_X))
		return STEP_FAILED;
	if ((!module || !module->is_ours) &&
	    !stack_push(stack, frame + (rule.kind == RULE_SIGNAL ? pc - address : 0),
			walk->registers.sp))
		return STEP_FAILED;
	extend_trail(walk, (struct trail_step){address, walk->registers.sp, walk->registers.fp});
	if (is_root || rule.kind == RULE_OUTERMOST)
		return STEP_OUTERMOST;

	walk->stuck_sp =
		rule.kind == RULE_NO_CFI && !(module && module->is_go) ? walk->registers.sp : 0;
	walk->is_exact |= rule.kind != RULE_NO_CFI;
	if (rule.kind == RULE_NO_CFI)
		result = step_without_cfi(walk);
	else if (walk->sp_is_rough)
		result = step_from_rough_sp(walk, rule);
	else if ((rule.kind == RULE_FROM_SP || rule.kind == RULE_FROM_FP) &&
		 walk->steps >= walk->careful_steps)
		result = walk_step_by_rule(walk, rule);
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
	walk->interrupted = !walk->first_step && !walk->memory->follows_call;
	walk->is_live = !walk->memory->is_copy;
	walk->sp_is_rough = walk->is_exact = walk->took_fp = false;
	walk->signal_frames = walk->generated_flows = walk->stuck_sp = 0;
	walk->stack->depth = walk->first_depth;
	for (walk->steps = walk->first_step; result == STEP_DONE && walk->steps < LOG_MAX_DEPTH;
	     walk->steps++)
		result = take_frame(walk);
	return result;
}

/* A rule may need a register that the quicker steps before it did not restore. */
static enum step_result walk_carefully(struct walk *walk, const struct registers *registers)
{
	enum { MOST_RESTARTS = 3 };
	walk->careful_steps = 0;
	enum step_result result = walk_from(walk, registers);
	for (int i = 0; i < MOST_RESTARTS && result == STEP_NEEDS_REGISTERS &&
			walk->steps > walk->careful_steps;
	     i++) {
		walk->careful_steps = walk->steps;
		result = walk_from(walk, registers);
	}
	return result;
}

static void start_walk(struct walk *walk, struct stack_memory *memory, uint64_t time_ns,
		       struct trail *trail, struct stack *stack)
{
	walk->target = memory->target;
	walk->memory = memory;
	walk->stack = stack;
	walk->view = (struct module_view){.target = walk->target, .time_ns = time_ns};
	walk->module = NULL;
	walk->uses_cfi = walk->target->unwind != UNWIND_FP;
	walk->uses_fp = walk->target->unwind != UNWIND_DWARF;
	walk->reads_code = walk->uses_cfi && walk->uses_fp && arch.machine == EM_X86_64;
	walk->is_strict = false;
	walk->trail = trail;
	walk->first_step = trail ? trail->count : 0;
	walk->first_depth = stack->depth;
}

/* As if a function had saved its caller's fp just below this slot, which holds its return address.
 */
static bool walk_from_slot(struct walk *walk, uint64_t slot)
{
	struct registers caller = {.sp = slot + 8, .fp = UNKNOWN_FP};
	stack_memory_scan(walk->memory, slot, &caller.pc);
	stack_memory_scan(walk->memory, slot - 8, &caller.fp);
	return walk_carefully(walk, &caller) == STEP_OUTERMOST;
}

/* The slot from which a walk gives the most callers that are certain, if any are. */
static uint64_t slot_beyond_gap(struct walk *walk, uint64_t sp, struct certain_callers *best)
{
	uint64_t word, chosen = 0;
	int walks = 0;
	for (uint64_t slot = sp; slot < sp + LONGEST_GAP && walks < MOST_GAP_WALKS &&
				 stack_memory_scan(walk->memory, slot, &word);
	     slot += 8) {
		if (!may_be_code(word, sp) || !gap_may_resume_at(walk, word))
			continue;
		walks++;
		if (!walk_from_slot(walk, slot))
			continue;
		struct certain_callers certain = gap_certain_callers(walk, walk->first_depth);
		if (certain.count > best->count) {
			*best = certain;
			chosen = slot;
		}
		if (!certain.has_better)
			break;
	}
	return chosen;
}

/* Adds [gap] and the callers that are certain, if there are any. sp is that of the last frame. */
static void bridge_gap(struct walk *walk, uint64_t sp)
{
	struct stack *stack = walk->stack;
	const size_t depth = stack->depth;
	const bool is_inferred = stack->is_inferred, has_generated_code = stack->has_generated_code;
	const bool missed = walk->memory->missed;
	struct certain_callers certain = {0};
	if (!walk->reads_code || !depth ||
	    !stack_push(stack, frame_interpreted(function_payload(0, LOG_MARK_GAP)), sp))
		return;
	walk->is_strict = true;
	walk->trail = NULL;
	walk->first_step = walk->first_depth = stack->depth;
	uint64_t slot = slot_beyond_gap(walk, sp, &certain);
	stack->complete = slot && walk_from_slot(walk, slot) &&
			  stack->depth - walk->first_depth >= certain.count;
	if (stack->complete) {
		size_t from = stack->depth - certain.count, size = certain.count * sizeof(uint64_t);
		memmove(stack->frames + depth + 1, stack->frames + from, size);
		if (stack->sps)
			memmove(stack->sps + depth + 1, stack->sps + from, size);
		stack->frames[depth + 1] = certain.last_frame;
		walk->memory->missed = missed;
	}
	stack->depth = stack->complete ? depth + 1 + certain.count : depth;
	stack->is_inferred = is_inferred;
	stack->has_generated_code = has_generated_code;
}

static void walk_stack(const struct registers *registers, struct stack_memory *memory,
		       uint64_t time_ns, struct trail *trail, struct stack *stack)
{
	struct walk walk;
	start_walk(&walk, memory, time_ns, trail, stack);
	enum step_result result = walk_carefully(&walk, registers);
	/* What the fp led to may have been no frame at all, unless the copy has merely ended. */
	bool is_copy_spent = memory->missed && !memory->fetch &&
			     walk.registers.fp - registers->sp < memory->top - registers->sp &&
			     walk.registers.fp - memory->start >= memory->size;
	if (result == STEP_FAILED && walk.took_fp && walk.reads_code && !is_copy_spent &&
	    stack->depth < LOG_MAX_DEPTH) {
		walk.is_strict = true;
		result = walk_carefully(&walk, registers);
	}
	memory->missed |= walk.view.unsure;
	stack->complete = result == STEP_OUTERMOST && stack->depth;
	if (result == STEP_FAILED && walk.stuck_sp && !trail && !walk.view.unsure)
		bridge_gap(&walk, walk.stuck_sp);
	modules_close_view(&walk.view);
	stack->extent = walk.registers.sp - registers->sp;
}

void unwind_beyond_gap(struct stack_memory *memory, uint64_t sp, struct stack *stack)
{
	struct walk walk;
	start_walk(&walk, memory, 0, NULL, stack);
	bridge_gap(&walk, sp);
	modules_close_view(&walk.view);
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
	struct registers in_call;
	if (memory->follows_call) {
		in_call = *registers;
		in_call.pc--;
	}
	if (!quick_walk(memory->follows_call ? &in_call : registers, memory, time_ns, stack))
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
	for (size_t i = 0; modules_at(target, i); i++)
		if (modules_at(target, i)->permanent)
			fde_index_make(target, modules_at(target, i));
}
