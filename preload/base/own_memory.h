/* The address ranges that map_memory has handed out, to tell them from the host's. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Ranges beyond the first few thousand are not listed. */
void own_memory_add(uint64_t start, size_t size);
void own_memory_remove(uint64_t start);

void own_memory_visit(void (*visit)(void *context, uint64_t start, uint64_t end), void *context);
