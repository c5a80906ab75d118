#include "capture/unwind/gap.h"

#include "capture/unwind/call_sites.h"
#include "capture/unwind/rules.h"

/* libc calls main, or a thread's routine, through a pointer from one of so many outermost frames.
 */
enum { START_FRAMES = 3 };

bool gap_may_resume_at(struct walk *walk, uint64_t word)
{
	const struct module *module = modules_find(&walk->view, word, false);
	if (!module || !module_covers(module, word, PF_X))
		return false;
	struct branch call = call_returning_to(&walk->view, word);
	return call.target || call.is_indirect ||
	       rule_at(walk->target, module, word - 1).kind == RULE_SIGNAL;
}

/*
 * Given that a function has been called and has not returned, whether the slot below its frame
 * holds its latest call. It may have left by a tail call, or have grown its frame over that slot.
 */
static bool is_call_current(struct walk *walk, const struct module *module, uint64_t runtime_addr,
			    struct function function)
{
	if (function_may_tail_call(&walk->view, function))
		return false;
	union rule rule = rule_at(walk->target, module, runtime_addr);
	return rule.kind == RULE_FROM_SP ||
	       (rule.kind == RULE_FROM_FP && function_shape(&walk->view, NULL, function).is_fixed);
}

/* A fiber's stack may lie next to another's, whose frames are no callers of its own. */
static bool is_thread_start(const struct walk *walk, const struct module *module,
			    uint64_t runtime_addr)
{
	return runtime_addr != walk->target->roots.context &&
	       (module->starts_threads || module->flags & LOG_MODULE_MAIN) &&
	       (!walk->memory->top || walk->memory->top - walk->registers.sp + 4096 < 2 * 4096);
}

struct certain_callers gap_certain_callers(struct walk *walk, size_t first)
{
	const struct stack *stack = walk->stack;
	struct certain_callers certain = {0};
	struct branch call = {0};
	bool is_at_start = true;
	for (size_t i = stack->depth; i-- > first;) {
		uint64_t frame = stack->frames[i];
		const struct module *module = modules_by_id(walk->target, frame_module_id(frame));
		uint64_t address = module ? module->start + frame_offset(frame) : 0;
		if (!module || (!certain.count && !is_thread_start(walk, module, address)))
			break;
		struct function function = function_at(&walk->view, address);
		if (!is_at_start && (!call.target || call.target != function.start)) {
			certain.has_better = call.target;
			break;
		}
		certain.last_frame = frame;
		certain.count++;
		call = call_returning_to(&walk->view, address + 1);
		is_at_start &= certain.count == 1 ||
			       (certain.count <= START_FRAMES && module->starts_threads);
		if (is_at_start)
			continue;
		if (!function.size)
			break;
		if (!is_call_current(walk, module, address, function)) {
			certain.last_frame = frame_in(module, function.start);
			break;
		}
	}
	return certain;
}
