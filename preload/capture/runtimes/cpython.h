/* Reads the frames of CPython 3.9 to 3.14. */
#pragma once
#include "capture/runtimes/state.h"

void cpython_meet(struct target *target, const struct module *module);
void cpython_merge(struct target *target, const struct runtime_thread *thread, struct stack *stack);
void cpython_free(struct cpython *python);
