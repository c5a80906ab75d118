#include "psym/attach/target/go_stacks.h"

#include <string.h>

#include "capture/modules/view.h"
#include "capture/unwind/machine_code.h"
#include "capture/unwind/unwind.h"

enum { FRAME_BYTES = 16, GO_NOP = 0x90, PADDING = 0xcc };

/* No user address is so high. The walk is told that the chain's later frames lie there. */
#define CHAIN_FRAMES (UINT64_C(1) << 60)

/* The part of a chain that lies beyond the copy. */
struct far_frames {
	uint64_t first_fp;
	struct call_chain chain; /* return addresses */
	bool is_whole;
	uint64_t missed_addr; /* of the return address that the walk last asked for in vain */
};

/* Answers for a frame's saved fp and its return address. */
static bool read_far_frame(void *source, uint64_t address, void *buffer, size_t size)
{
	struct far_frames *far = source;
	uint64_t offset = address - (address >= CHAIN_FRAMES ? CHAIN_FRAMES : far->first_fp);
	uint64_t index = offset / FRAME_BYTES, value;
	size_t count = address >= CHAIN_FRAMES ? far->chain.count : !!far->chain.count;
	if (size != sizeof value || index >= count) {
		far->missed_addr = address;
		return false;
	}
	if (offset % FRAME_BYTES)
		value = far->chain.addresses[index];
	else if (index + 1 == far->chain.count && far->is_whole)
		value = 0;
	else
		value = CHAIN_FRAMES + FRAME_BYTES * (index + 1);
	memcpy(buffer, &value, size);
	return true;
}

/* Each goroutine returns to the second instruction of runtime.goexit, whose first does nothing. */
static bool ends_goroutine(struct target *target, uint64_t return_addr)
{
	const struct module *module =
		modules_find(&(struct module_view){.target = target}, return_addr, false);
#if defined(__x86_64__)
	static const uint8_t nothing[] = {PADDING, GO_NOP};
#else
	static const uint8_t nothing[] = {0xe0, 0x03, 0x00, 0xaa}; /* mov x0, x0 */
#endif
	const uint8_t *code =
		module ? module_bytes(module, return_addr - sizeof nothing, sizeof nothing) : NULL;
	return code && module->is_go && !memcmp(code, nothing, sizeof nothing);
}

/* Follows the kernel's steps for as long as the copy shows them. */
static struct far_frames beyond_copy(const struct registers *registers,
				     const struct stack_memory *memory, struct call_chain chain)
{
	struct far_frames far = {.first_fp = registers->fp};
	size_t step = 1;
	for (uint64_t pc;
	     step < chain.count && stack_memory_read_quickly(memory, far.first_fp + 8, &pc) &&
	     stack_memory_read_quickly(memory, far.first_fp, &far.first_fp);
	     step++)
		if (arch_strip_address(pc) != chain.addresses[step])
			return far;
	if (step < chain.count) {
		far.chain = (struct call_chain){chain.addresses + step, chain.count - step};
		far.is_whole = ends_goroutine(memory->target, chain.addresses[chain.count - 1]);
	}
	return far;
}

/* A frameless function that only calls and returns is runtime.mstart, which starts each thread. */
static bool is_root(struct target *target, uint64_t frame)
{
	const struct module *module = modules_by_id(target, frame_module_id(frame));
	const uint8_t *code =
		module && module->is_go
			? module_bytes(module, module->start + frame_offset(frame) + 1,
				       CODE_CALL_BYTES)
			: NULL;
	return code && (code_is_go_root(code, false) ||
			(code_is_go_root(code, true) && code[1] == PADDING));
}

/* Above the scheduler's first frame, the frame pointer is a stale one. */
static bool cut_at_root(struct target *target, struct stack *stack)
{
	for (size_t i = 1; i < stack->depth; i++) {
		if (is_root(target, stack->frames[i])) {
			stack->depth = i + 1;
			return stack->complete = true;
		}
	}
	return stack->complete;
}

static void walk_with(struct far_frames *far, const struct trace *sample,
		      struct stack_memory memory, struct stack *stack)
{
	memory.fetch = read_far_frame;
	memory.source = far;
	unwind_stack(&sample->sample.registers, &memory, sample->time_ns, stack);
}

void go_complete_stack(struct cgo_calls *calls, const struct trace *sample,
		       const struct stack_memory *memory, struct stack *stack)
{
	struct call_chain chain = trace_chain(sample, PERF_CONTEXT_USER);
	if (cut_at_root(memory->target, stack) || !chain.count)
		return;
	struct far_frames far = beyond_copy(&sample->sample.registers, memory, chain);
	walk_with(&far, sample, *memory, stack);
	if (cut_at_root(memory->target, stack) || !far.missed_addr)
		return;
	/* C has used the frame pointer's register, so the kernel could not follow it. */
	far.first_fp = far.missed_addr - 8;
	far.chain = cgo_callers(calls, memory, stack, far.first_fp, sample->time_ns);
	far.is_whole = far.chain.count &&
		       ends_goroutine(memory->target, far.chain.addresses[far.chain.count - 1]);
	if (far.is_whole)
		walk_with(&far, sample, *memory, stack);
}
