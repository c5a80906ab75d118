/* Go runs its runtime and C on a thread's stack, and a goroutine's lies outside the copy of that.
 */
#pragma once
#include "psym/attach/target/cgo_calls.h"

/* After a walk of the copy alone: walks again if need be, with what is known of other memory. */
void go_complete_stack(struct cgo_calls *calls, const struct trace *sample,
		       const struct stack_memory *memory, struct stack *stack);
