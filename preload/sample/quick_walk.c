#include "sample/quick_walk.h"

#include "sample/process.h"
#include "sample/rule_cache.h"
#include "sample/sys.h"
#include "sample/unwind.h"

#define INLINE __attribute__((always_inline)) static inline

/* A frame of this walk, until it is known how far from the root it lies. */
struct step {
	uint64_t pc, sp, fp;
	uint64_t rule; /* its bits: with bit fields in it, a step would not stay in registers */
};

INLINE union rule rule_of(const struct step *step)
{
	return (union rule){.bits = step->rule};
}

/* What finds the module of each frame in turn. */
struct locator {
	struct code_range code;
	bool is_permanent;
};

static struct locator ask_module_table(struct module_view *view, uint64_t address,
				       struct walk_memo *memo)
{
	const struct module *module = modules_find(view, address, !view->time_ns);
	if (!module || module->is_ours)
		return (struct locator){0};
	struct code_range code = {module->start, module->size, frame_in(module, module->start)};
	if (module->permanent) {
		for (size_t i = MEMO_MODULES - 1; i; i--)
			memo->modules[i] = memo->modules[i - 1];
		memo->modules[0] = code;
	}
	return (struct locator){code, module->permanent};
}

/* The frame for a pc, less back; 0 if it is in no module of the host's. */
INLINE uint64_t locate(struct locator *at, uint64_t pc, bool back, struct module_view *view,
		       struct walk_memo *memo)
{
	uint64_t address = pc - back;
	if (__builtin_expect(address - at->code.start >= at->code.size, 0)) {
		size_t i = 0;
		/* A signed return address lies in no module, and so always comes this way. */
		if ((pc = arch_strip_address(pc)) == process.context_root)
			return 0;
		address = pc - back;
		while (i < MEMO_MODULES &&
		       address - memo->modules[i].start >= memo->modules[i].size)
			i++;
		if (i < MEMO_MODULES)
			*at = (struct locator){memo->modules[i], true};
		else
			*at = ask_module_table(view, address, memo);
	}
	return at->code.size ? at->code.first_frame + (address - at->code.start) : 0;
}

__attribute__((cold, noinline)) static union rule learn(uint64_t frame)
{
	const struct module *module = modules_by_id(frame_module_id(frame));
	if (!module || process.settings.unwind == UNWIND_FP || !cfi_is_available())
		return (union rule){.kind = RULE_UNKNOWN};
	return rule_cache_get(module, module->start + frame_offset(frame), frame);
}

INLINE bool read_slot(const struct stack_memory *memory, uint64_t sp, int slot, uint64_t *value)
{
	return stack_memory_read_quickly(memory, sp + 8 * (int64_t)slot, value);
}

INLINE uint64_t sp_of(const struct walk_memo *memo, size_t index)
{
	return memo->root_sp - memo->frames[index].below_root;
}

/*
 * Whether the stack goes on from step as the memo does. If so it fills in frames, and *left is
 * their number. If not, *left becomes the number of the memo's frames that the walk may still meet.
 */
INLINE bool meets_memo(const struct stack_memory *memory, const struct walk_memo *memo,
		       struct step step, size_t *left, uint64_t *frames)
{
	while (*left && sp_of(memo, *left - 1) < step.sp)
		--*left;
	if (!*left)
		return false;
	const struct memo_frame *known = &memo->frames[*left - 1];
	if (known->pc != step.pc || sp_of(memo, *left - 1) != step.sp ||
	    (known->fp && known->fp != step.fp))
		return false;
	/* All places lie between this sp and the root's, so one check covers them. */
	if (memo->root_sp - memory->start > memory->size || step.sp < memory->start)
		return false;
	*frames++ = known->frame;
	for (uint64_t root_sp = memo->root_sp; known-- > memo->frames;) {
		uint64_t sp = root_sp - known->below_root;
		if (stack_memory_word(memory, sp - known->pc_below) != known->pc ||
		    (known->fp_below &&
		     stack_memory_word(memory, sp - known->fp_below) != known->fp)) {
			*left = known - memo->frames;
			return false;
		}
		*frames++ = known->frame;
	}
	return true;
}

/* Notes where callee keeps its caller's registers. Fails unless that is within its own frame. */
INLINE bool link_to_callee(struct memo_frame *caller, uint64_t sp, const struct step *callee)
{
	uint64_t pc_below = -8 * (int64_t)rule_of(callee).return_slot;
	uint64_t fp_below = caller->fp ? -8 * (int64_t)rule_of(callee).fp_slot : 0;
	caller->pc_below = pc_below;
	caller->fp_below = fp_below;
	return MAX(pc_below, fp_below) <= MIN(sp - callee->sp, UINT16_MAX);
}

/* Puts steps first to end - 1 on top of the kept outermost frames, whose innermost is at sp. */
INLINE void remember(struct stack *stack, size_t kept, uint64_t sp, const struct step *steps,
		     size_t first, size_t end)
{
	struct walk_memo *memo = &stack->memo;
	for (size_t i = end; i-- > first && kept < MEMO_FRAMES; sp = steps[i].sp) {
		struct memo_frame *caller = kept ? &memo->frames[kept - 1] : NULL;
		union rule rule = rule_of(&steps[i]);
		if ((caller && !link_to_callee(caller, sp, &steps[i])) ||
		    memo->root_sp - steps[i].sp > UINT32_MAX)
			break;
		bool needs_fp =
			rule.kind == RULE_FROM_FP || (caller && caller->fp && !rule.fp_slot);
		memo->frames[kept++] =
			(struct memo_frame){.pc = steps[i].pc,
					    .frame = stack->frames[i],
					    .fp = needs_fp ? steps[i].fp : 0,
					    .below_root = memo->root_sp - steps[i].sp};
	}
	memo->count = kept;
}

/* Moves step to the caller. link is the return address if the rule has no slot for it. */
INLINE bool advance(const struct stack_memory *memory, struct step *step, uint64_t link,
		    bool is_leaf)
{
	union rule rule = rule_of(step);
	uint64_t sp = step->sp, cfa = (rule.kind == RULE_FROM_SP ? sp : step->fp) + rule.cfa_offset;
	if (cfa < sp + !is_leaf)
		return false;
	step->sp = cfa;
	step->pc = link;
	if (rule.return_slot ? !read_slot(memory, cfa, rule.return_slot, &step->pc) : !is_leaf)
		return false;
	return !rule.fp_slot || read_slot(memory, cfa, rule.fp_slot, &step->fp);
}

INLINE bool walk(const struct registers *registers, const struct stack_memory *memory,
		 struct module_view *view, struct stack *stack)
{
	struct walk_memo *memo = &stack->memo;
	struct step steps[MEMO_FRAMES],
		step = {.pc = registers->pc, .sp = registers->sp, .fp = registers->fp};
	struct locator at = {0};
	size_t left = memo->count, first_lasting = 1, depth = 0;
	while (!depth || !meets_memo(memory, memo, step, &left, stack->frames + depth)) {
		uint64_t frame = locate(&at, step.pc, depth, view, memo);
		if (!frame || depth == MEMO_FRAMES || step.pc == process.context_root)
			return false;
		union rule rule = rule_cache_peek(frame);
		if (__builtin_expect(rule.kind == RULE_UNKNOWN, 0))
			rule = learn(frame);
		step.rule = rule.bits;
		stack->frames[depth] = frame;
		steps[depth++] = step;
		if (!at.is_permanent)
			first_lasting = depth;
		if (rule.kind == RULE_OUTERMOST) {
			memo->root_sp = step.sp;
			left = 0;
			break;
		}
		if ((rule.kind != RULE_FROM_SP && rule.kind != RULE_FROM_FP) ||
		    !advance(memory, &step, registers->link, depth == 1))
			return false;
	}
	stack->depth = depth + left;
	stack->extent = memo->root_sp - registers->sp;
	remember(stack, left, step.sp, steps, first_lasting, depth);
	return true;
}

__attribute__((hot)) bool quick_walk(const struct registers *registers,
				     const struct stack_memory *memory, uint64_t time_ns,
				     struct stack *stack)
{
	/* A copy of its own lets the compiler keep the bounds in registers. */
	const struct stack_memory bounds = *memory;
	struct module_view view = {.time_ns = time_ns};
	bool is_whole = walk(registers, &bounds, &view, stack);
	if (view.holds_off_unloads)
		modules_close_view(&view);
	return is_whole;
}
