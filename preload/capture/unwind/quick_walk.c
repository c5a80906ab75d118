#include "capture/unwind/quick_walk.h"

#include "base/util.h"
#include "capture/modules/view.h"
#include "capture/unwind/rules.h"

#define INLINE __attribute__((always_inline)) static inline

INLINE union rule rule_of(const struct walk_step *step)
{
	return (union rule){.bits = step->rule};
}

/* The first ones share a page with the first frames of the stack, which follow the memo. */
INLINE struct walk_step *step_at(struct walk_memo *memo, size_t depth)
{
	return &memo->steps[MEMO_FRAMES - 1 - depth];
}

/* What finds the module of each frame in turn. */
struct locator {
	struct memo_module code;
	bool is_permanent;
};

static struct locator ask_module_table(struct module_view *view, uint64_t address,
				       struct walk_memo *memo)
{
	const struct module *module = modules_find(view, address, !view->time_ns);
	if (!module || module->is_ours)
		return (struct locator){0};
	struct memo_module code = {module->start, module->size, frame_in(module, module->start)};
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
		/* A signed return address lies in no module, and so always comes this way. */
		if (back && (pc = arch_strip_address(pc)) == view->target->roots.context)
			return 0;
		address = pc - back;
		size_t i = 0;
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

__attribute__((cold, noinline)) static union rule learn(struct target *target, uint64_t frame)
{
	const struct module *module = modules_by_id(target, frame_module_id(frame));
	return module ? rule_at(target, module, module->start + frame_offset(frame))
		      : (union rule){.kind = RULE_UNKNOWN};
}

INLINE bool read_slot(const struct stack_memory *memory, uint64_t sp, int slot, uint64_t *value)
{
	return stack_memory_read_quickly(memory, sp + 8 * (int64_t)slot, value);
}

INLINE uint64_t sp_of(const struct walk_memo *memo, size_t index)
{
	return memo->root_sp + memo->frames[index].pc_at + memo->frames[index].sp_from_pc;
}

/*
 * Whether the stack goes on from step as the memo does. If so it fills in frames, and *left is
 * their number. If not, *left becomes the number of the memo's frames that the walk may still meet.
 */
INLINE bool meets_memo(const struct stack_memory *memory, const struct walk_memo *memo,
		       struct walk_step step, size_t *left, uint64_t *frames)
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
		uint64_t pc_at = root_sp + known->pc_at;
		if (stack_memory_word(memory, pc_at) != known->pc ||
		    (__builtin_expect(known->fp_from_pc, 0) &&
		     stack_memory_word(memory, pc_at + known->fp_from_pc) != known->fp)) {
			*left = known - memo->frames;
			return false;
		}
		*frames++ = known->frame;
	}
	return true;
}

/* Notes where callee keeps its caller's registers. Fails unless that is within its own frame. */
INLINE bool link_to_callee(struct memo_frame *caller, uint64_t sp, const struct walk_step *callee)
{
	uint64_t pc_below = -8 * (int64_t)rule_of(callee).return_slot;
	uint64_t fp_below = caller->fp ? -8 * (int64_t)rule_of(callee).fp_slot : 0;
	if (MAX(pc_below, fp_below) > MIN(sp - callee->sp, INT16_MAX) || pc_below == fp_below)
		return false;
	caller->pc_at += caller->sp_from_pc - (int)pc_below;
	caller->sp_from_pc = pc_below;
	caller->fp_from_pc = fp_below ? pc_below - fp_below : 0;
	return true;
}

/* Puts steps first to end - 1 on top of the kept outermost frames, whose innermost is at sp. */
INLINE void remember(struct stack *stack, size_t kept, uint64_t sp, size_t first, size_t end)
{
	struct walk_memo *memo = &stack->memo;
	for (size_t i = end; i-- > first && kept < MEMO_FRAMES;) {
		const struct walk_step *step = step_at(memo, i);
		struct memo_frame *caller = kept ? &memo->frames[kept - 1] : NULL;
		union rule rule = rule_of(step);
		if (memo->root_sp - step->sp > INT32_MAX ||
		    (caller && !link_to_callee(caller, sp, step)))
			break;
		bool needs_fp =
			rule.kind == RULE_FROM_FP || (caller && caller->fp && !rule.fp_slot);
		memo->frames[kept++] = (struct memo_frame){.pc = step->pc,
							   .frame = stack->frames[i],
							   .fp = needs_fp ? step->fp : 0,
							   .pc_at = step->sp - memo->root_sp};
		sp = step->sp;
	}
	memo->count = kept;
}

/* In an epilogue the CFI still points at the slot from which fp has been popped. */
INLINE bool read_below_sp(const struct stack_memory *memory, uint64_t address, uint64_t *fp)
{
	if (address >= memory->start || !memory->size)
		return false;
	if (memory->is_copy)
		return true;
	if ((address ^ memory->start) >= SMALL_PAGE || address & 7)
		return false;
	*fp = *(const uint64_t *)address;
	return true;
}

/* Moves step to the caller. link is the return address if the rule has no slot for it. */
INLINE bool advance(const struct stack_memory *memory, struct walk_step *step, uint64_t link,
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
	return !rule.fp_slot || read_slot(memory, cfa, rule.fp_slot, &step->fp) ||
	       (is_leaf && read_below_sp(memory, cfa + 8 * (int64_t)rule.fp_slot, &step->fp));
}

/* depth frames were walked, and left more taken from the memo. */
static void note_sps(struct stack *stack, size_t depth, size_t left)
{
	for (size_t i = 0; i < depth; i++)
		stack->sps[i] = step_at(&stack->memo, i)->sp;
	while (left--)
		stack->sps[depth++] = sp_of(&stack->memo, left);
}

INLINE bool walk(const struct position *start, const struct stack_memory *memory,
		 struct module_view *view, struct stack *stack)
{
	struct walk_memo *memo = &stack->memo;
	struct walk_step step = {.pc = start->pc, .sp = start->sp, .fp = start->fp};
	struct rule_buckets *rules = view->target->rules.buckets;
	struct locator at = {0};
	size_t left = memo->count, first_lasting = 1, depth = 0;
	/* The first walk takes the slow way, which makes the cache unless CFI is switched off. */
	if (!rules)
		return false;
	/* The host has pushed these out of the cache. Asked for now, they come back together. */
	__builtin_prefetch(stack->frames, 1);
#pragma GCC unroll 8
	for (size_t line = 1; line <= 6; line++)
		__builtin_prefetch((const char *)(memo->frames + left) - 64 * line);
	__builtin_prefetch(step_at(memo, 2), 1);
	while (!depth || !meets_memo(memory, memo, step, &left, stack->frames + depth)) {
		uint64_t frame = locate(&at, step.pc, depth, view, memo);
		if (!frame || depth == MEMO_FRAMES || step.pc == view->target->roots.context)
			return false;
		union rule rule = rule_cache_peek(rules, frame);
		if (__builtin_expect(rule.kind == RULE_UNKNOWN, 0))
			rule = learn(view->target, frame);
		step.rule = rule.bits;
		stack->frames[depth] = frame;
		*step_at(memo, depth++) = step;
		if (!at.is_permanent)
			first_lasting = depth;
		if (rule.kind == RULE_OUTERMOST) {
			memo->root_sp = step.sp;
			left = 0;
			break;
		}
		if ((rule.kind != RULE_FROM_SP && rule.kind != RULE_FROM_FP) ||
		    !advance(memory, &step, start->link, depth == 1))
			return false;
	}
	stack->depth = depth + left;
	stack->complete = true;
	stack->has_generated_code = stack->is_inferred = false;
	if (stack->sps)
		note_sps(stack, depth, left);
	stack->extent = memo->root_sp - start->sp;
	remember(stack, left, step.sp, first_lasting, depth);
	return true;
}

/* With a copy of its own, the compiler keeps the bounds in registers or folds them away. */
INLINE bool walk_in_view(const struct position *start, const struct stack_memory memory,
			 uint64_t time_ns, struct stack *stack)
{
	struct module_view view = {.target = memory.target, .time_ns = time_ns};
	bool is_whole = walk(start, &memory, &view, stack);
	modules_close_view(&view);
	return is_whole;
}

__attribute__((hot)) bool quick_walk(const struct registers *registers,
				     const struct stack_memory *memory, uint64_t time_ns,
				     struct stack *stack)
{
	const struct position start = {registers->pc, registers->sp, registers->fp,
				       registers->link};
	return walk_in_view(&start, *memory, time_ns, stack);
}

__attribute__((hot)) bool quick_walk_live(struct target *target, const struct position *start,
					  uint64_t end, struct stack *stack)
{
	const struct stack_memory memory = {
		.target = target, .start = start->sp, .size = end - start->sp, .mask = UINT64_MAX};
	return walk_in_view(start, memory, 0, stack);
}
