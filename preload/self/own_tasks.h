/*
 * What /proc tells about our own threads, and the stacks of those that are blocked. For one thread
 * only, whose descriptor table is its own. capture/blocked describes each call.
 */
#pragma once
#include "capture/blocked/blocked_unwind.h"
#include "self/own_target.h"

extern struct blocked_walker *own_walker;

/* In a new thread, before the others. Fails without a /proc that has our own thread ids. */
bool task_files_start(void);

void task_visit_all(void (*visit)(int tid));

static inline enum task_state task_read_position(int tid, struct task_position *position)
{
	return task_files_position(&own_walker->files, tid, position);
}

static inline bool task_read_delay(int tid, uint64_t *delay_ns)
{
	return task_files_delay(&own_walker->files, tid, delay_ns);
}

static inline bool task_read_name(int tid, char name[16])
{
	return task_files_name(&own_walker->files, tid, name);
}

static inline bool task_read_status(int tid, struct task_status *status)
{
	return task_files_status(&own_walker->files, tid, status);
}

static inline int task_read_exit_code(int tid)
{
	return task_files_exit_code(&own_walker->files, tid);
}

static inline void unwind_from_outside(const struct task_position *position, uint64_t stack_top,
				       uint64_t routine, pthread_t handle, struct stack *stack)
{
	struct runtime_thread thread = {handle, task_files_memory, &own_walker->files};
	do
		unwind_blocked(own_walker, &own_target, position, stack_top, routine, stack);
	while (runtimes_ask_for_sps(&own_target, stack));
	runtimes_merge(&own_target, &thread, stack);
}
