#include "sample/outside_unwind.h"

#include <string.h>

#include "sample/call_sites.h"
#include "sample/process.h"
#include "sample/rule_cache.h"
#include "sample/sys.h"

enum {
	UNKNOWN_FP = 1, /* nothing can be read through it */
	LARGEST_FRAME = 1 << 20,
	MOST_TRIALS = 64,
	START_FRAMES = 3,
	MOST_ARGUMENT_BYTES = 64,
	LARGEST_BARE_FRAME = 4 << 10, /* of a function without CFI */
	LONGEST_BARE_FUNCTION = 32 << 10,
	MOST_BARE_FRAMES = 8,
};

struct search {
	struct stack_memory memory;
	struct module_view view;
	struct stack *stack;
	uint64_t routine;
	/* The frame that the walk is stuck at, and how far it had come with that one. */
	struct trail_step stuck;
	struct function function;
	struct frame_shape shape;
	size_t depth, count;
};

static struct trail trail;

static uint64_t word_at(uint64_t address)
{
	uint64_t word;
	return task_read_memory(address, &word, sizeof word) ? word : 0;
}

static bool uses_cfi(void)
{
	return process.settings.unwind != UNWIND_FP && cfi_is_available();
}

/* Without CFI, any of libc's frames near the top of the stack passes for the thread's start. */
static void walk(struct search *search, const struct registers *registers)
{
	struct stack *stack = search->stack;
	unwind_onward(registers, &search->memory, &trail, stack);
	bool is_credible = uses_cfi();
	for (size_t i = 0; i < stack->depth && !is_credible; i++) {
		const struct module *module = modules_by_id(frame_module_id(stack->frames[i]));
		is_credible = !module || !module->starts_threads;
	}
	stack->complete &= is_credible;
}

/* Goes on from the stuck frame, as if its return address lay at slot. */
static void walk_on(struct search *search, uint64_t slot, uint64_t fp)
{
	struct registers caller = {.pc = word_at(slot), .sp = slot + 8, .fp = fp};
	search->stack->depth = search->depth;
	trail.count = search->count;
	walk(search, &caller);
}

static struct branch call_at(struct search *search, uint64_t slot)
{
	uint64_t return_addr = word_at(slot);
	const struct module *module = modules_find(&search->view, return_addr, false);
	if (!module || !module_covers(module, return_addr, PF_X))
		return (struct branch){0};
	if (search->routine && slot + 8 == search->memory.top)
		return (struct branch){.target = search->routine};
	return call_returning_to(&search->view, return_addr);
}

/* Whether this step of a complete trail is a call by or to libc's code for starting a thread. */
static bool is_at_start(struct search *search, size_t step)
{
	const struct module *caller =
		modules_find(&search->view, trail.steps[step + 1].runtime_addr, false);
	return step + 2 == trail.count ||
	       (step + START_FRAMES >= trail.count - 1 && caller && caller->starts_threads);
}

enum fit { MISFIT, DOUBTFUL, FITS };

/*
 * What alloca gives holds the frames of earlier calls, whose walk may well be complete. They show
 * where they join the live ones: there the call is to another function, or may be to the stuck one.
 */
static enum fit check_calls(struct search *search, enum verdict first_call)
{
	enum fit fit = FITS;
	for (size_t i = search->count; i + 1 < trail.count; i++) {
		struct function callee = function_at(&search->view, trail.steps[i].runtime_addr);
		struct branch call = call_at(search, trail.steps[i + 1].sp - 8);
		enum verdict as_walked = call_reaches(&search->view, call, callee);
		if (as_walked == CERTAIN)
			continue;
		enum verdict as_stuck = call_reaches(&search->view, call, search->function);
		/* A signal or a new context leaves no call behind. */
		if (as_stuck == CERTAIN || (call.target && as_walked == IMPOSSIBLE))
			return MISFIT;
		if (as_stuck >= first_call && !is_at_start(search, i))
			fit = DOUBTFUL;
	}
	return fit;
}

/* The nearest frame of the stuck function among those just walked, or NULL. */
static const struct trail_step *outer_instance(const struct search *search)
{
	for (size_t i = search->count; i < trail.count; i++)
		if (trail.steps[i].runtime_addr - search->function.start < search->function.size)
			return &trail.steps[i];
	return NULL;
}

/* The slots that hold the return addresses of the best walk so far, in rising order. */
static struct {
	uint64_t slots[LOG_MAX_DEPTH];
	size_t next, count;
} chosen;

static void choose_trail(const struct search *search)
{
	chosen.next = chosen.count = 0;
	for (size_t i = search->count; i < trail.count; i++)
		chosen.slots[chosen.count++] = trail.steps[i].sp - 8;
}

static bool is_in_chosen(uint64_t slot)
{
	while (chosen.next < chosen.count && chosen.slots[chosen.next] < slot)
		chosen.next++;
	return chosen.next < chosen.count && chosen.slots[chosen.next] == slot;
}

/* The one slot above from that passes for the stuck frame's return address; else 0. */
static uint64_t only_fitting_slot(struct search *search, uint64_t from)
{
	uint64_t end = from + MIN(search->memory.top - from, LARGEST_FRAME - 8) + 8, word;
	enum verdict needed = POSSIBLE;
	int trials = 0;
	chosen.count = 0;
	for (uint64_t slot = from; slot <= end && task_read_memory(slot, &word, 8); slot += 8) {
		if (!word || is_in_chosen(slot))
			continue;
		enum verdict verdict =
			call_reaches(&search->view, call_at(search, slot), search->function);
		if (verdict < needed)
			continue;
		if (++trials > MOST_TRIALS)
			return 0;
		walk_on(search, slot, word_at(slot - 8));
		enum fit fit = search->stack->complete ? check_calls(search, verdict) : MISFIT;
		if (fit == MISFIT)
			continue;
		/* The function may have made these calls itself, before it grew its frame. */
		const struct trail_step *outer = outer_instance(search);
		bool is_own_past = outer && outer->fp - outer->sp <= search->shape.least_bytes;
		bool is_doubtful = fit == DOUBTFUL || is_own_past;
		if (chosen.count ||
		    (is_doubtful && (verdict == CERTAIN || (outer && !is_own_past))))
			return 0;
		needed = is_doubtful ? CERTAIN : verdict;
		if (!is_doubtful)
			choose_trail(search);
	}
	return chosen.count ? chosen.slots[0] : 0;
}

/* In a frame of fixed size, only arguments that were pushed can have moved it from there. */
static uint64_t nearest_slot(struct search *search, uint64_t from)
{
	struct branch call = call_returning_to(&search->view, word_at(from));
	if (call.target || call.is_indirect)
		return from;
	for (uint64_t slot = from + 16; slot <= from + MOST_ARGUMENT_BYTES; slot += 16)
		if (call_reaches(&search->view, call_at(search, slot), search->function))
			return slot;
	return 0;
}

static bool pass_frame_with_fp(struct search *search, const struct module *module)
{
	search->function = function_at(&search->view, search->stuck.runtime_addr);
	if (!search->function.size)
		return false;
	search->shape = function_shape(module, search->function);
	uint64_t slot = search->stuck.sp + search->shape.least_bytes + 8;
	slot = search->shape.is_fixed ? nearest_slot(search, slot)
				      : only_fitting_slot(search, slot);
	if (slot)
		walk_on(search, slot, word_at(slot - 8));
	return slot;
}

/*
 * Without CFI the function's start is unknown too. It is the nearest of those that the stack holds
 * calls to, provided that its prologue leads to just that return address.
 */
static bool pass_frame_without_cfi(struct search *search)
{
	uint64_t pc = search->stuck.runtime_addr, sp = search->stuck.sp;
	uint64_t start = pc - LONGEST_BARE_FUNCTION;
	uint8_t code[128];
	for (uint64_t slot = sp; slot < sp + LARGEST_BARE_FRAME; slot += 8) {
		uint64_t target = call_at(search, slot).target;
		if (target > start && target <= pc)
			start = target;
	}
	size_t size = MIN(pc - start, sizeof code);
	if (!task_read_memory(start, code, size))
		return false;
	struct prologue prologue = code_read_prologue(code, size);
	uint64_t slot = sp + prologue.bytes;
	if (call_at(search, slot).target != start)
		return false;
	walk_on(search, slot, prologue.saved_fp ? word_at(slot - prologue.saved_fp) : UNKNOWN_FP);
	return true;
}

/* Returns whether the walk got any further. */
static bool pass_stuck_frame(struct search *search)
{
	static const union rule usual = {{16, -1, -2, RULE_FROM_FP}};
	search->stuck = trail.steps[trail.count - 1];
	search->depth = search->stack->depth;
	search->count = trail.count;
	uint64_t address = search->stuck.runtime_addr;
	const struct module *module = modules_find(&search->view, address, false);
	if (!module || search->stuck.fp != UNKNOWN_FP)
		return false;
	union rule rule = uses_cfi() ? rule_cache_get(module, address, frame_in(module, address))
				     : (union rule){.kind = RULE_NO_CFI};
	if (rule.bits == usual.bits
		    ? pass_frame_with_fp(search, module)
		    : rule.kind == RULE_NO_CFI && process.settings.unwind != UNWIND_DWARF &&
			      pass_frame_without_cfi(search))
		return true;
	search->stack->depth = search->depth;
	search->stack->complete = false;
	return false;
}

/* Go's scheduler keeps a link to the goroutine that it has left, which may be anywhere by now. */
static void end_at_go_scheduler(struct stack *stack)
{
	uint8_t code[CODE_CALL_BYTES];
	for (size_t i = 1; i < stack->depth; i++) {
		const struct module *module = modules_by_id(frame_module_id(stack->frames[i]));
		if (!module || !module->is_go ||
		    !task_read_memory(module->start + frame_offset(stack->frames[i]) + 1, code,
				      sizeof code))
			continue;
		if (code_is_go_root(code, !stack->complete && i + 2 >= stack->depth)) {
			stack->depth = i + 1;
			stack->complete = true;
		}
	}
}

void unwind_from_outside(const struct task_position *position, uint64_t stack_top, uint64_t routine,
			 struct stack *stack)
{
	struct search search = {
		.memory = {.top = stack_top, .is_copy = true, .fetch = task_read_memory},
		.stack = stack,
		.routine = routine};
	struct registers registers = {.pc = position->pc, .sp = position->sp, .fp = UNKNOWN_FP};
	task_forget_memory();
	trail.count = stack->depth = 0;
	stack->has_generated_code = false;
	walk(&search, &registers);
	for (int i = 0; i < MOST_BARE_FRAMES && !stack->complete && trail.count; i++)
		if (!pass_stuck_frame(&search))
			break;
	modules_close_view(&search.view);
	end_at_go_scheduler(stack);
	if (!stack->depth)
		stack->frames[stack->depth++] = 0;
}
