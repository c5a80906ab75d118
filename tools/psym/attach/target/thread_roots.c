#include "psym/attach/target/thread_roots.h"

#include <string.h>

#include "capture/unwind/call_sites.h"

/* How far from an entry point its last call may lie, and how large a frame may lie below that. */
enum { ENTRY_CODE_BYTES = 64, FIRST_FRAME_BYTES = 128 };

/* In musl's __clone: xor %ebp,%ebp; pop %rdi; call *%r9 */
static const uint8_t musl_thread_call[] = {0x31, 0xed, 0x5f, 0x41, 0xff, 0xd1};

static bool is_root(const struct remote *remote, const struct module *module, uint64_t runtime_addr)
{
	const uint8_t *code = module_bytes(module, runtime_addr + 1 - sizeof musl_thread_call,
					   sizeof musl_thread_call);
	return runtime_addr - remote->target.roots.entry < ENTRY_CODE_BYTES ||
	       runtime_addr - remote->loader_entry < ENTRY_CODE_BYTES ||
	       (code && !memcmp(code, musl_thread_call, sizeof musl_thread_call));
}

/* The first word from sp on that follows a call; 0 if there is none nearby. */
static uint64_t nearest_return_addr(struct module_view *view, const struct stack_memory *memory,
				    uint64_t sp)
{
	uint64_t word;
	for (uint64_t at = sp;
	     at < sp + FIRST_FRAME_BYTES && stack_memory_read_quickly(memory, at, &word); at += 8) {
		struct branch call = target_can_read(view->target, word)
					     ? call_returning_to(view, word)
					     : (struct branch){0};
		if (call.target || call.is_indirect)
			return word;
	}
	return 0;
}

void complete_at_thread_root(struct remote *remote, struct stack_memory *memory,
			     struct stack *stack)
{
	uint64_t last = stack->frames[stack->depth - 1], sp = stack->sps[stack->depth - 1];
	const struct module *module = modules_by_id(&remote->target, frame_module_id(last));
	if (stack->complete || !module)
		return;
	stack->complete = is_root(remote, module, module->start + frame_offset(last));
	if (stack->complete)
		return;
	struct module_view view = {.target = &remote->target};
	uint64_t call_addr = nearest_return_addr(&view, memory, sp) - 1;
	module = modules_find(&view, call_addr, false);
	stack->complete = module && is_root(remote, module, call_addr) &&
			  stack_push(stack, frame_in(module, call_addr), sp);
}
