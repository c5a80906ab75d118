#include "capture/blocked/blocked_unwind.h"

#include "base/util.h"
#include "capture/unwind/rules.h"
#include "capture/unwind/walk.h"

enum {
	MOST_ARGUMENT_BYTES = 64,
	LARGEST_BARE_FRAME = 4 << 10, /* of a function without CFI */
	LONGEST_BARE_FUNCTION = 32 << 10,
	MOST_BARE_FRAMES = 8,
};

/* In a frame of fixed size, only arguments that were pushed can have moved it from there. */
static uint64_t nearest_slot(struct frame_search *search, uint64_t from)
{
	struct branch call = call_returning_to(&search->view, search_word_at(search, from));
	if (call.target || call.is_indirect)
		return from;
	for (uint64_t slot = from + 16; slot <= from + MOST_ARGUMENT_BYTES; slot += 16)
		if (call_reaches(&search->view, search_call_at(search, slot), search->function))
			return slot;
	return 0;
}

static bool pass_frame_with_fp(struct frame_search *search, struct shape_cache *shapes)
{
	search->function = function_at(&search->view, search->stuck.runtime_addr);
	if (!search->function.size)
		return false;
	search->shape = function_shape(&search->view, shapes, search->function);
	uint64_t slot = search->stuck.sp + search->shape.least_bytes + 8;
	slot = search->shape.is_fixed ? nearest_slot(search, slot)
				      : search_only_fitting_slot(search, slot);
	if (slot)
		search_walk_from(search, slot, search_word_at(search, slot - 8));
	return slot;
}

/*
 * Without CFI the function's start is unknown too. It is the nearest of those that the stack holds
 * calls to, provided that its prologue leads to just that return address.
 */
static bool pass_frame_without_cfi(struct frame_search *search)
{
	uint64_t pc = search->stuck.runtime_addr, sp = search->stuck.sp;
	uint64_t start = pc - LONGEST_BARE_FUNCTION;
	uint8_t code[128];
	for (uint64_t slot = sp; slot < sp + LARGEST_BARE_FRAME; slot += 8) {
		uint64_t target = search_call_at(search, slot).target;
		if (target > start && target <= pc)
			start = target;
	}
	size_t size = MIN(pc - start, sizeof code);
	if (!task_files_memory(search->memory.source, start, code, size))
		return false;
	struct prologue prologue = code_read_prologue(code, size);
	uint64_t slot = sp + prologue.bytes;
	if (search_call_at(search, slot).target != start)
		return false;
	search_walk_from(search, slot,
			 prologue.saved_fp ? search_word_at(search, slot - prologue.saved_fp)
					   : UNKNOWN_FP);
	return true;
}

/* Returns whether the walk got any further. */
static bool pass_stuck_frame(struct frame_search *search, struct shape_cache *shapes)
{
	struct target *target = search->view.target;
	search->stuck = search->trail->steps[search->trail->count - 1];
	search->depth = search->stack->depth;
	search->count = search->trail->count;
	uint64_t address = search->stuck.runtime_addr;
	const struct module *module = modules_find(&search->view, address, false);
	if (!module || search->stuck.fp != UNKNOWN_FP)
		return false;
	union rule rule = target->unwind != UNWIND_FP ? rule_at(target, module, address)
						      : (union rule){.kind = RULE_NO_CFI};
	if (rule.kind == RULE_NO_CFI)
		return target->unwind != UNWIND_DWARF && pass_frame_without_cfi(search);
	if (rule.bits == RULE_OF_FP_CHAIN.bits && pass_frame_with_fp(search, shapes))
		return true;
	search->stack->depth = search->depth;
	search->stack->complete = false;
	search->trail->count = search->count;
	return false;
}

/* Go's scheduler keeps a link to the goroutine that it has left, which may be anywhere by now. */
static void end_at_go_scheduler(struct blocked_walker *walker, struct stack *stack)
{
	uint8_t code[CODE_CALL_BYTES];
	for (size_t i = 1; i < stack->depth; i++) {
		const struct module *module =
			modules_by_id(walker->files.target, frame_module_id(stack->frames[i]));
		if (!module || !module->is_go ||
		    !task_files_memory(&walker->files,
				       module->start + frame_offset(stack->frames[i]) + 1, code,
				       sizeof code))
			continue;
		if (code_is_go_root(code, !stack->complete && i + 2 >= stack->depth)) {
			stack->depth = i + 1;
			stack->complete = true;
		}
	}
}

static bool is_in_go(const struct target *target, const struct stack *stack)
{
	uint64_t last = stack->depth ? stack->frames[stack->depth - 1] : 0;
	const struct module *module = modules_by_id(target, frame_module_id(last));
	return module && module->is_go;
}

void unwind_blocked(struct blocked_walker *walker, struct target *target,
		    const struct task_position *position, uint64_t stack_top, uint64_t routine,
		    struct stack *stack)
{
	struct frame_search search = {.memory = {.target = target,
						 .top = stack_top,
						 .is_copy = true,
						 .fetch = task_files_memory,
						 .source = &walker->files},
				      .view = {.target = target},
				      .stack = stack,
				      .trail = &walker->trail,
				      .chosen = &walker->chosen,
				      .routine = routine};
	struct registers registers = {.pc = position->pc, .sp = position->sp, .fp = UNKNOWN_FP};
	task_files_forget(&walker->files);
	stack->has_generated_code = stack->is_inferred = false;
	search_walk(&search, &registers);
	for (int i = 0; i < MOST_BARE_FRAMES && !stack->complete && walker->trail.count; i++)
		if (!pass_stuck_frame(&search, &walker->shapes))
			break;
	modules_close_view(&search.view);
	end_at_go_scheduler(walker, stack);
	if (!stack->complete && walker->trail.count && !is_in_go(target, stack))
		unwind_beyond_gap(&search.memory, walker->trail.steps[walker->trail.count - 1].sp,
				  stack);
	if (!stack->depth)
		stack_push(stack, 0, position->sp);
}
