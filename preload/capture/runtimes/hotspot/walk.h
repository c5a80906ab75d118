/* Walks the frames of generated code that lie between two native frames. */
#pragma once
#include "capture/runtimes/hotspot/jvm.h"
#include "capture/stack.h"

/* As target->step_generated, for a pc in one of the code heaps. */
enum step_result hotspot_walk(struct jvm_reader *reader, struct registers *registers,
			      bool interrupted, struct stack *stack);
