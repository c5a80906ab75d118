#include "capture/runtimes/runtimes.h"

#include "base/sys.h"
#include "capture/runtimes/cpython.h"
#include "capture/runtimes/hotspot/hotspot.h"

void runtimes_meet(struct target *target, const struct module *module)
{
	cpython_meet(target, module);
	hotspot_meet(target, module);
}

void runtimes_merge(struct target *target, const struct runtime_thread *thread, struct stack *stack)
{
	const struct runtimes *runtimes = target->runtimes;
	stack->has_interpreter = false;
	if (runtimes && runtimes->cpython)
		cpython_merge(target, thread, stack);
}

void runtimes_free(struct target *target)
{
	struct runtimes *runtimes = target->runtimes;
	if (!runtimes)
		return;
	cpython_free(runtimes->cpython);
	hotspot_free(runtimes->hotspot);
	unmap_memory(runtimes, sizeof *runtimes);
	target->runtimes = NULL;
}
