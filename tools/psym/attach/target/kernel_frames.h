#pragma once
#include "capture/writer/writer.h"
#include "psym/attach/target/kernel_names.h"
#include "psym/attach/trace.h"

/*
 * Puts the kernel's call chain at the inner end of the stack, by name: a recording must not give
 * the kernel's addresses away. If the chain names the system call, that becomes the sample's cause.
 */
void add_kernel_frames(const kernel_names *names, struct target *target, const struct trace *trace,
		       struct sample *sample, struct stack *stack);
