/*
 * Threads that started past our hooks, such as jemalloc's and libc's own. They take no samples, but
 * the watcher can find them and see where they wait. For the watcher only.
 */
#pragma once
#include <stdint.h>

/* Opens accounts for new ones and closes those of ended ones. thread_count is the kernel's. */
void unhooked_threads_update(uint64_t thread_count, uint64_t now_ns);

void unhooked_threads_after_fork(void);
