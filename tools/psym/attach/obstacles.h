#pragma once
#include "psym/attach/attach.h"

/* Whether perf events may count in the kernel. */
bool may_sample_kernel(void);

/* Explains an errno, or RING_NO_LOCKED_MEMORY. pid is 0 if it concerns no process. */
struct error *explain_refusal(int cause, pid_t pid);
