#include "capture/blocked/call_sites.h"

#include "base/sys.h"
#include "base/text.h"
#include "capture/blocked/task_files.h"
#include "capture/unwind/rule_cache.h"

enum { KEPT_SHAPES = 256 };

LARGE static uint8_t code[128 << 10];

static bool holds(struct function function, uint64_t runtime_addr)
{
	return runtime_addr - function.start < function.size;
}

static bool read_function(struct function function)
{
	return function.size && function.size <= sizeof code &&
	       task_read_memory(function.start, code, function.size);
}

static bool is_code(struct module_view *view, uint64_t runtime_addr)
{
	const struct module *module = modules_find(view, runtime_addr, false);
	return module && module_covers(module, runtime_addr, PF_X);
}

struct function function_at(struct module_view *view, uint64_t runtime_addr)
{
	/* Version 1, and the encodings that all linkers use. */
	enum { USUAL_FORMAT = 0x3b031b01 };
	struct {
		uint32_t format, eh_frame, count;
	} header;
	struct {
		int32_t start, entry;
	} row, found = {0};
	struct {
		uint32_t length, common;
		int32_t start;
		uint32_t size;
	} entry;
	const struct module *module = modules_find(view, runtime_addr, false);
	uint64_t table = module ? module->frame_table : 0;
	if (!table || !task_read_memory(table, &header, sizeof header) ||
	    header.format != USUAL_FORMAT)
		return (struct function){0};
	for (uint64_t low = 0, high = header.count; low < high;) {
		uint64_t middle = (low + high) / 2;
		if (!task_read_memory(table + sizeof header + middle * sizeof row, &row,
				      sizeof row))
			return (struct function){0};
		if (table + row.start > runtime_addr) {
			high = middle;
		} else {
			low = middle + 1;
			found = row;
		}
	}
	if (!task_read_memory(table + found.entry, &entry, sizeof entry) ||
	    (int64_t)found.entry + 8 + entry.start != found.start)
		return (struct function){0};
	struct function function = {table + found.start, entry.size};
	return holds(function, runtime_addr) ? function : (struct function){0};
}

static union rule rule_at(const struct module *module, uint64_t runtime_addr)
{
	return rule_cache_get(module, runtime_addr, frame_in(module, runtime_addr));
}

/* The prologue need not come first. The CFI tells it from other bytes that look like one. */
static struct frame_shape measure(const struct module *module, struct function function)
{
	for (size_t at = 0; at < function.size; at++) {
		size_t end = at + code_sets_fp(code + at, function.size - at);
		if (end == at || rule_at(module, function.start + at).kind != RULE_FROM_SP ||
		    rule_at(module, function.start + end).kind != RULE_FROM_FP)
			continue;
		struct prologue prologue = code_read_prologue(code + end, function.size - end);
		end = MIN(end + prologue.length, function.size);
		return (struct frame_shape){prologue.bytes,
					    !code_may_grow_frame(code + end, function.size - end)};
	}
	return (struct frame_shape){0};
}

struct frame_shape function_shape(const struct module *module, struct function function)
{
	LARGE static struct {
		uint64_t key;
		struct frame_shape shape;
	} kept[KEPT_SHAPES];
	uint64_t key = frame_in(module, function.start), slot = hash_mix(0, key) % KEPT_SHAPES;
	if (kept[slot].key == key)
		return kept[slot].shape;
	if (!read_function(function))
		return (struct frame_shape){0};
	kept[slot].shape = measure(module, function);
	kept[slot].key = key;
	return kept[slot].shape;
}

static uint64_t behind_stub(uint64_t target)
{
	uint8_t stub[CODE_STUB_BYTES];
	uint64_t slot =
		task_read_memory(target, stub, sizeof stub) ? code_stub_slot(stub, target) : 0;
	if (slot)
		task_read_memory(slot, &target, sizeof target);
	return target;
}

struct branch call_returning_to(struct module_view *view, uint64_t return_addr)
{
	uint8_t before[CODE_CALL_BYTES];
	if (!task_read_memory(return_addr - sizeof before, before, sizeof before))
		return (struct branch){0};
	struct branch call = code_call_before(before, return_addr);
	call.target = call.target && is_code(view, call.target) ? behind_stub(call.target) : 0;
	return call;
}

/* A tail call can only be made from such a place. */
static bool has_no_frame(struct module_view *view, uint64_t runtime_addr)
{
	const struct module *module = modules_find(view, runtime_addr, false);
	return !module || rule_at(module, runtime_addr).cfa_offset <= 8;
}

static enum verdict jumps_reach(struct module_view *view, struct function from,
				struct function callee)
{
	enum verdict verdict = IMPOSSIBLE;
	if (!read_function(from))
		return POSSIBLE;
	for (size_t at = 0; at < from.size; at++) {
		struct branch jump = code_jump_at(code + at, from.size - at, from.start + at);
		bool leaves =
			jump.target && !holds(from, jump.target) && is_code(view, jump.target);
		if (leaves && holds(callee, behind_stub(jump.target)))
			return CERTAIN;
		if ((leaves || jump.is_indirect) && has_no_frame(view, from.start + at))
			verdict = POSSIBLE;
	}
	return verdict;
}

enum verdict call_reaches(struct module_view *view, struct branch call, struct function callee)
{
	if (!call.target)
		return call.is_indirect ? POSSIBLE : IMPOSSIBLE;
	if (call.target == callee.start)
		return CERTAIN;
	enum verdict verdict = jumps_reach(view, function_at(view, call.target), callee);
	return !verdict && (call.is_indirect || !callee.size) ? POSSIBLE : verdict;
}
