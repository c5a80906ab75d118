/* The growth of resident memory, from which a reader tells how much the allocator's calls miss. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Python then takes its small objects from malloc too. It is set before the engines start. */
extern bool python_uses_malloc;

/* As an image starts, and in the child of a fork. */
void resident_start(bool is_fork);

/* Logs the peak if it has risen. The first asks the kernel only now and then. */
void resident_poll(uint64_t now_ns);
void resident_update(void);
