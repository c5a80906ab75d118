/* Writes each stack to the log once. Needs the log's lock. */
#pragma once
#include "capture/unwind/unwind.h"

/* Gives the node of the stack's leaf, after defining whatever the current segment lacks. */
bool stack_table_intern(const struct stack *stack, uint32_t *node);
