/*
 * The code that starts a process or a thread often has no CFI, and never returns. The preloaded
 * recorder knows it by the top of each stack. From outside it is known by its instructions.
 */
#pragma once
#include "capture/unwind/stack_memory.h"
#include "psym/attach/target/remote.h"

/* Completes a stack that has got stuck in such code. The walk must have noted each frame's sp. */
void complete_at_thread_root(struct remote *remote, struct stack_memory *memory,
			     struct stack *stack);
