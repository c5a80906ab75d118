/* The watcher's work: a look at each thread that is due, the calmer the more seldom. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Does one round, and sleeps until the next or until rounds_interrupt. False if it cannot sleep. */
bool rounds_do_next(const atomic_bool *must_stop);

/* Ends that sleep. */
void rounds_interrupt(void);

/* Whether the next look at the thread with this log id is further off than for a busy one. */
bool rounds_are_slow(size_t id, uint64_t now_ns);

/* Has it looked at in the next round, and that round held soon. */
void rounds_hasten(size_t id);
