/* What is known of a system call from its number and arguments. */
#pragma once
#include "engine/host/call_context.h"

/* Whether the kernel keeps what is left of its relative timeout, for restart_syscall. */
bool call_has_restart_block(const struct call *call);

/* Whether it waits for a time or an event, or uses a descriptor that blocks. */
bool call_may_sleep(const struct call *call);
