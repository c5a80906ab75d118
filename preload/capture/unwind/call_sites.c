#include "capture/unwind/call_sites.h"

#include "base/text.h"
#include "base/util.h"
#include "capture/unwind/fde.h"
#include "capture/unwind/rules.h"

/* A longer one takes too long to search. */
enum { LONGEST_FUNCTION = 128 << 10 };

static bool holds(struct function function, uint64_t runtime_addr)
{
	return runtime_addr - function.start < function.size;
}

static const uint8_t *code_at(struct module_view *view, uint64_t runtime_addr, uint64_t size)
{
	const struct module *module = modules_find(view, runtime_addr, false);
	return module && size && size <= LONGEST_FUNCTION ? module_bytes(module, runtime_addr, size)
							  : NULL;
}

static bool is_code(struct module_view *view, uint64_t runtime_addr)
{
	const struct module *module = modules_find(view, runtime_addr, false);
	return module && module_covers(module, runtime_addr, PF_X);
}

struct function function_at(struct module_view *view, uint64_t runtime_addr)
{
	const struct module *module = modules_find(view, runtime_addr, false);
	struct cfi_function function;
	if (!module || !fde_find(module, runtime_addr, &function))
		return (struct function){0};
	return (struct function){function.code.start, function.code.end - function.code.start};
}

/* The prologue need not come first. The CFI tells it from other bytes that look like one. */
static struct frame_shape measure(struct module_view *view, const struct module *module,
				  struct function function)
{
	const uint8_t *code = code_at(view, function.start, function.size);
	for (size_t at = 0; code && at < function.size; at++) {
		size_t end = at + code_sets_fp(code + at, function.size - at);
		if (end == at ||
		    rule_at(view->target, module, function.start + at).kind != RULE_FROM_SP ||
		    rule_at(view->target, module, function.start + end).kind != RULE_FROM_FP)
			continue;
		struct prologue prologue = code_read_prologue(code + end, function.size - end);
		end = MIN(end + prologue.length, function.size);
		return (struct frame_shape){prologue.bytes,
					    !code_may_grow_frame(code + end, function.size - end)};
	}
	return (struct frame_shape){0};
}

struct frame_shape function_shape(struct module_view *view, struct shape_cache *cache,
				  struct function function)
{
	const struct module *module = modules_find(view, function.start, false);
	if (!module)
		return (struct frame_shape){0};
	if (!cache)
		return measure(view, module, function);
	uint64_t frame = frame_in(module, function.start);
	size_t slot = hash_mix(0, frame) % COUNT_OF(cache->entries);
	if (cache->entries[slot].frame != frame) {
		cache->entries[slot].shape = measure(view, module, function);
		cache->entries[slot].frame = frame;
	}
	return cache->entries[slot].shape;
}

static uint64_t behind_stub(struct module_view *view, uint64_t callee)
{
	const uint8_t *stub = code_at(view, callee, CODE_STUB_BYTES);
	uint64_t slot = stub ? code_stub_slot(stub, callee) : 0;
	if (slot)
		target_read(view->target, slot, &callee, sizeof callee);
	return callee;
}

struct branch call_returning_to(struct module_view *view, uint64_t return_addr)
{
	uint8_t before[CODE_CALL_BYTES];
	const uint8_t *code = code_at(view, return_addr - sizeof before, sizeof before);
	if (!code && !target_read(view->target, return_addr - sizeof before, before, sizeof before))
		return (struct branch){0};
	struct branch call = code_call_before(code ?: before, return_addr);
	call.target =
		call.target && is_code(view, call.target) ? behind_stub(view, call.target) : 0;
	return call;
}

/* A tail call can only be made from such a place. */
static bool has_no_frame(struct module_view *view, uint64_t runtime_addr)
{
	const struct module *module = modules_find(view, runtime_addr, false);
	return !module || rule_at(view->target, module, runtime_addr).cfa_offset <= 8;
}

static enum reach jumps_reach(struct module_view *view, struct function from,
			      struct function callee)
{
	enum reach verdict = IMPOSSIBLE;
	const uint8_t *code = code_at(view, from.start, from.size);
	if (!code)
		return POSSIBLE;
	for (size_t at = 0; at < from.size; at++) {
		struct branch jump = code_jump_at(code + at, from.size - at, from.start + at);
		bool leaves =
			jump.target && !holds(from, jump.target) && is_code(view, jump.target);
		if (leaves && holds(callee, behind_stub(view, jump.target)))
			return CERTAIN;
		if ((leaves || jump.is_indirect) && has_no_frame(view, from.start + at))
			verdict = POSSIBLE;
	}
	return verdict;
}

bool function_may_tail_call(struct module_view *view, struct function function)
{
	return jumps_reach(view, function, (struct function){0}) != IMPOSSIBLE;
}

enum reach call_reaches(struct module_view *view, struct branch call, struct function callee)
{
	if (!call.target)
		return call.is_indirect ? POSSIBLE : IMPOSSIBLE;
	if (call.target == callee.start)
		return CERTAIN;
	enum reach verdict = jumps_reach(view, function_at(view, call.target), callee);
	return !verdict && (call.is_indirect || !callee.size) ? POSSIBLE : verdict;
}
