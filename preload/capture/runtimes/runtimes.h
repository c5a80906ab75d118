/*
 * Runtimes whose frames we read from their own data. One that generates code takes part in the
 * native walk, through target.step_generated. An interpreter's frames are merged in afterwards.
 */
#pragma once
#include "capture/runtimes/state.h"

/* For each module, when a walk first comes to it. */
void runtimes_meet(struct target *target, const struct module *module);

/* Returns true once for each stack, whose walk must then be repeated to note each frame's sp. */
static inline bool runtimes_ask_for_sps(const struct target *target, struct stack *stack)
{
	const struct runtimes *runtimes = target->runtimes;
	if (!runtimes || !runtimes->cpython || stack->sps)
		return false;
	stack->sps = stack->room_for_sps;
	return true;
}

/* Puts the interpreter's frames among the native ones, or a mark where they cannot be read. */
void runtimes_merge(struct target *target, const struct runtime_thread *thread,
		    struct stack *stack);

void runtimes_free(struct target *target);
