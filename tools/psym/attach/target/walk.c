#include "psym/attach/target/walk.h"

#include <string.h>
#include <sys/param.h>

#include "capture/modules/view.h"
#include "capture/unwind/unwind.h"
#include "psym/attach/target/kernel_frames.h"
#include "psym/attach/target/thread_roots.h"

static ucontext_t context_of(const struct registers *registers)
{
	ucontext_t context = {0};
#if defined(__x86_64__)
	static const int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
				    REG_RBP, REG_RSP, REG_R8,  REG_R9,	REG_R10, REG_R11,
				    REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
	for (size_t i = 0; i < COUNT_OF(order); i++)
		context.uc_mcontext.gregs[order[i]] = (greg_t)registers->other[i];
#else
	memcpy(context.uc_mcontext.regs, registers->other, sizeof context.uc_mcontext.regs);
#endif
	return context;
}

/* The process's addresses are no pointers of ours. */
static bool is_never_readable(const void *start, size_t size)
{
	(void)start;
	(void)size;
	return false;
}

/* The sample has no system call's number, but the code before the pc may show it. */
static uint64_t cause_at(struct remote *remote, const struct registers *registers)
{
	uint64_t pc = registers->pc;
	const struct module *module =
		modules_find(&(struct module_view){.target = &remote->target}, pc, false);
	size_t size = module ? MIN(pc - module->start, ARCH_SYSCALL_CODE_BYTES) : 0;
	const uint8_t *code = module ? module_bytes(module, pc - size, size) : NULL;
	ucontext_t context = context_of(registers);
	long number = arch_finished_syscall(&context, code, code ? size : 0, is_never_readable);
	if (number >= 0)
		return LOG_CAUSE_SYSCALL + (uint64_t)number;
	return number == NO_SYSCALL ? LOG_CAUSE_OTHER : LOG_CAUSE_UNKNOWN_SYSCALL;
}

/* Generated code may also have led the walk astray, with a frame pointer that is none. */
static bool is_beyond_copy(const struct trace *trace, const struct stack_memory *memory,
			   const struct stack *stack)
{
	return !stack->complete && memory->missed && trace->sample.is_stack_cut &&
	       (frame_module_id(stack->frames[stack->depth - 1]) ||
		stack->extent - memory->size / 2 < memory->size);
}

static void walk_copy(struct walker *walker, struct remote *remote, const struct trace *trace)
{
	struct stack *stack = &walker->stack;
	const struct registers *registers = &trace->sample.registers;
	const uint64_t *copy = trace->data + trace->sample.chain_count;
	struct stack_memory memory;
	stack_memory_in_ring(&memory, &remote->target, 0, registers->sp, trace->sample.stack_size,
			     copy, 0, 0);
	remote->memory->oldest_ns = trace->time_ns;
	unwind_stack(registers, &memory, trace->time_ns, stack);
	if (remote->has_go)
		go_complete_stack(&walker->cgo_calls, trace, &memory, stack);
	complete_at_thread_root(remote, &memory, stack);
	remote->memory->oldest_ns = 0;
	if (is_beyond_copy(trace, &memory, stack))
		remote->log_flags |= LOG_FLAG_DEEP_STACKS;
}

const struct stack *walk_sample(struct walker *walker, struct remote *remote,
				const struct trace *trace, struct sample *sample)
{
	struct stack *stack = &walker->stack;
	sample->activity = trace->sample.is_in_kernel ? LOG_IN_SYSTEM : LOG_IN_USER;
	sample->cause = LOG_CAUSE_UNKNOWN_SYSCALL;
	if (trace->sample.has_registers) {
		walk_copy(walker, remote, trace);
		if (trace->sample.is_in_kernel)
			sample->cause = cause_at(remote, &trace->sample.registers);
	} else {
		/* A 32-bit program, or a worker that the kernel runs for the process. */
		stack->depth = 0;
		stack->complete = stack->has_generated_code = stack->is_inferred = false;
		stack_push(stack, 0, 0);
		/* Within an exec, the registers are still those of the previous program. */
		if (trace->sample.is_32_bit && !trace->sample.is_in_kernel)
			remote->log_flags |= LOG_FLAG_32_BIT;
	}
	if (trace->sample.is_in_kernel)
		add_kernel_frames(&walker->kernel, &remote->target, trace, sample, stack);
	return stack;
}

void walker_start(struct walker *walker, bool wants_kernel)
{
	walker->stack.sps = walker->stack.room_for_sps;
	FILE *file = wants_kernel ? fopen(KERNEL_SYMBOLS, "re") : NULL;
	if (!file)
		return;
	walker->kernel = kernel_names_read(file);
	fclose(file);
}

void walker_free(struct walker *walker)
{
	kernel_names_free(&walker->kernel);
}
