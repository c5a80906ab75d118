/* The watcher polls each thread, less often the longer it has been blocked. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Does one pass, and sleeps until the next or until polling_interrupt. False if it cannot sleep. */
bool polling_run_pass(const atomic_bool *must_stop);

/* Ends that sleep. */
void polling_interrupt(void);

/* Whether the next poll of the thread with this log id is further off than for a busy one. */
bool polling_is_slow(size_t id, uint64_t now_ns);

/* Has it polled in the next pass, and that pass held soon. */
void polling_hasten(size_t id);
