#include "capture/unwind/infer.h"

#include "base/util.h"
#include "capture/unwind/call_sites.h"
#include "capture/unwind/code_reader.h"
#include "capture/unwind/rules.h"

enum { MOST_GENERATED_FLOWS = 8, LARGEST_SEARCHED_FRAME = 8 << 10, REACH_BITS = 3 };

static uint64_t frame_of(const struct walk *walk)
{
	return frame_in(walk->module, walk->registers.pc - !walk->interrupted);
}

/* NULL for generated code. */
static struct rule_buckets *cache_of(const struct walk *walk)
{
	return walk->module ? walk->target->rules.buckets : NULL;
}

static enum reach follow_call(struct walk *walk, struct branch call, struct code_frame *frame)
{
	struct code_reader reader;
	enum reach reach = IMPOSSIBLE;
	if (call.target) {
		const struct module *module = modules_find(&walk->view, call.target, false);
		reach = code_flow_from_entry(code_reader_start(&reader, walk->memory, module),
					     call.target, walk->registers.pc, frame);
	}
	return reach == IMPOSSIBLE && call.is_indirect ? POSSIBLE : reach;
}

/* Generated code is not followed: it changes, and so would have to be followed each time. */
static enum reach reach_from_generated(struct walk *walk, uint64_t return_addr)
{
	uint8_t code[CODE_CALL_BYTES];
	if (!target_read(walk->target, return_addr - sizeof code, code, sizeof code))
		return IMPOSSIBLE;
	struct branch call = code_call_before(code, return_addr);
	return call.is_indirect || (call.target && target_can_read(walk->target, call.target))
		       ? POSSIBLE
		       : IMPOSSIBLE;
}

/* Whether the call that returns to an address leads to the walk's pc. */
static enum reach reach_from(struct walk *walk, uint64_t return_addr)
{
	struct code_frame frame;
	const struct module *caller = modules_find(&walk->view, return_addr - 1, false);
	walk->memory->missed |= walk->view.unsure;
	if (!caller)
		return reach_from_generated(walk, return_addr);
	if (!module_covers(caller, return_addr - 1, PF_X))
		return IMPOSSIBLE;
	struct rule_buckets *cache = cache_of(walk);
	if (!cache)
		return follow_call(walk, call_returning_to(&walk->view, return_addr), &frame);
	uint64_t key = rule_scatter(rule_scatter(frame_of(walk)) ^ frame_in(caller, return_addr));
	_Atomic uint64_t *entry = &cache->reaches[key >> (64 - REACH_CACHE_BITS)];
	key = key << 2 | 1ull << 63;
	uint64_t known = atomic_load_explicit(entry, memory_order_relaxed);
	if ((known ^ key) <= REACH_BITS)
		return known & REACH_BITS;
	struct branch call = call_returning_to(&walk->view, return_addr);
	bool is_sure = !walk->view.unsure;
	enum reach reach = follow_call(walk, call, &frame);
	if (is_sure)
		atomic_store_explicit(entry, key | reach, memory_order_relaxed);
	return reach;
}

/* The kernel and the makers of fibers put these on a stack without a call. */
static bool is_planted(struct walk *walk, uint64_t return_addr, uint64_t sp)
{
	uint8_t code[ARCH_CODE_BYTES];
	const struct module *module = modules_find(&walk->view, return_addr, false);
	if (!module || !module_covers(module, return_addr, PF_X))
		return false;
	struct branch call = call_returning_to(&walk->view, return_addr);
	return return_addr == walk->target->roots.context ||
	       rule_at(walk->target, module, return_addr - 1).kind == RULE_SIGNAL ||
	       (code_read(walk->memory, module, return_addr, code, sizeof code) &&
		arch_is_signal_return(code)) ||
	       (walk_is_off_thread_stack(walk, sp) && !call.target && !call.is_indirect);
}

bool infer_may_return_to(struct walk *walk, uint64_t return_addr, uint64_t sp)
{
	if (!return_addr)
		return walk_is_off_thread_stack(walk, sp);
	return reach_from(walk, return_addr) != IMPOSSIBLE || is_planted(walk, return_addr, sp);
}

static bool evaluate(struct walk *walk, union symbolic value, uint64_t *result)
{
	/* DWARF's number for each register's in an instruction. */
	static const uint8_t columns[X86_REGISTERS] = {0, 2, 1,	 3,  7,	 6,  4,	 5,
						       8, 9, 10, 11, 12, 13, 14, 15};
	struct registers *registers = &walk->registers;
	if (value.root >= X86_REGISTERS)
		return false;
	unsigned column = columns[value.root];
	const uint64_t *named = arch_named_register(registers, column);
	if (!named && !(registers->known >> column & 1))
		return false;
	*result = named ? *named : registers->other[column];
	if (value.loads &&
	    (*result == UNKNOWN_FP || !stack_memory_read(walk->memory, *result + value.at, result)))
		return false;
	*result += value.offset;
	return value.loads < 2 || stack_memory_read(walk->memory, *result, result);
}

static bool step_to(struct walk *walk, struct code_frame frame)
{
	struct registers *registers = &walk->registers;
	uint64_t pc, sp, fp;
	if (!evaluate(walk, frame.sp, &sp) || sp <= registers->sp ||
	    !stack_memory_read(walk->memory, sp - 8, &pc) || !infer_may_return_to(walk, pc, sp))
		return false;
	if (!evaluate(walk, frame.fp, &fp))
		fp = UNKNOWN_FP;
	walk->stack->is_inferred |= sp != registers->fp + 16;
	registers->pc = pc;
	registers->sp = sp;
	registers->fp = fp;
	registers->known = 0;
	return true;
}

static void remember(struct walk *walk, struct code_frame frame)
{
	if (cache_of(walk))
		rule_cache_add_inferred(cache_of(walk), frame_of(walk),
					(uint64_t[]){frame.sp.bits, frame.fp.bits});
}

bool infer_from_return(struct walk *walk)
{
	struct code_frame frame;
	struct code_reader reader;
	uint64_t known[2];
	if (cache_of(walk) && rule_cache_peek_inferred(cache_of(walk), frame_of(walk), known))
		return step_to(walk, (struct code_frame){{.bits = known[0]}, {.bits = known[1]}});
	if (!walk->module && ++walk->generated_flows > MOST_GENERATED_FLOWS)
		return false;
	if (!code_flow_to_return(code_reader_start(&reader, walk->memory, walk->module),
				 walk->registers.pc, !walk->interrupted, &frame))
		frame.sp = frame.fp = symbolic_register(ROOT_UNKNOWN);
	remember(walk, frame);
	return step_to(walk, frame);
}

/* A call counts only if the frame that it makes puts its return address just where that lies. */
bool infer_from_entry(struct walk *walk)
{
	const uint64_t sp = walk->registers.sp;
	uint64_t word;
	struct code_frame frame;
	for (uint64_t slot = sp; walk->module && slot < sp + LARGEST_SEARCHED_FRAME &&
				 stack_memory_scan(walk->memory, slot, &word);
	     slot += 8) {
		if (!may_be_code(word, sp) || !modules_find(&walk->view, word, false) ||
		    reach_from(walk, word) != CERTAIN ||
		    follow_call(walk, call_returning_to(&walk->view, word), &frame) != CERTAIN ||
		    frame.sp.bits != symbolic_add(symbolic_register(X86_SP), slot + 8 - sp).bits)
			continue;
		remember(walk, frame);
		return step_to(walk, frame);
	}
	return false;
}
