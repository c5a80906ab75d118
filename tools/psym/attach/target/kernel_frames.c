#include "psym/attach/target/kernel_frames.h"

#include <string.h>

#include "base/intmap.h"
#include "base/util.h"
#include "capture/runtimes/state.h"
#include "log/syscalls.h"

enum { HIGHEST_SYSCALL = 1023 };

static uint64_t frame_of(struct function_table *functions, const struct kernel_symbol *symbol)
{
	const char *name = symbol ? symbol->name : "[unknown kernel code]";
	uint64_t key = hash_mix(LOG_LANGUAGE_KERNEL, (uintptr_t)name);
	struct function_name function = {.language = LOG_LANGUAGE_KERNEL,
					 .name = name,
					 .name_size = strlen(name),
					 .file = ""};
	return function_frame(
		functions_find(functions, key) ?: functions_add(functions, key, &function), 0);
}

/* Each system call enters through a function such as __x64_sys_read. */
static uint64_t cause_named_by(const struct kernel_symbol *symbol)
{
	const char *prefix = arch.machine == EM_X86_64 ? "__x64_sys_" : "__arm64_sys_";
	if (!symbol || strncmp(symbol->name, prefix, strlen(prefix)) != 0)
		return LOG_CAUSE_UNKNOWN_SYSCALL;
	for (uint64_t number = 0; number <= HIGHEST_SYSCALL; number++)
		if (!strcmp(syscall_name(arch.machine, number) ?: "",
			    symbol->name + strlen(prefix)))
			return LOG_CAUSE_SYSCALL + number;
	return LOG_CAUSE_UNKNOWN_SYSCALL;
}

void add_kernel_frames(const kernel_names *names, struct target *target, const struct trace *trace,
		       struct sample *sample, struct stack *stack)
{
	struct call_chain chain = trace_chain(trace, PERF_CONTEXT_KERNEL);
	struct runtimes *runtimes = chain.count ? runtimes_of(target) : NULL;
	if (!runtimes || chain.count >= LOG_MAX_DEPTH)
		return;
	size_t kept = MIN(stack->depth, LOG_MAX_DEPTH - chain.count);
	stack->complete &= kept == stack->depth;
	memmove(stack->frames + chain.count, stack->frames, kept * sizeof *stack->frames);
	stack->depth = chain.count + kept;
	for (size_t i = 0; i < chain.count; i++) {
		const struct kernel_symbol *symbol =
			kernel_names_find(names, chain.addresses[i] - !!i);
		stack->frames[i] = frame_of(&runtimes->functions, symbol);
		if (sample->cause == LOG_CAUSE_UNKNOWN_SYSCALL)
			sample->cause = cause_named_by(symbol);
	}
}
