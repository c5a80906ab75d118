/*
 * The engine for wall time. Running time is that of the CPU engine's samples. A thread of ours, the
 * watcher, finds where the others are blocked, and each thread's ledger makes its time add up.
 */
#pragma once
#include "engine/threads.h"

/* Whether PSAMP_EVENT asks for it. */
bool wall_is_wanted(void);

/* In the CPU engine: the thread has run for ran_ns at thread->stack. */
void wall_share_sample(struct thread *thread, uint64_t time_ns, uint64_t ran_ns,
		       const struct tick *tick);

/* Whether a wait of the thread's has yet to be written. */
bool wall_holds_wait(const struct thread *thread);
