/* Copies the files in which runtimes name their generated code into the recording, as they grow. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Notes that a sample has met generated code. */
void jit_maps_wanted(void);

/* Copies what is new, at most ten times a second. Returns whether it did anything. */
bool jit_maps_poll(uint64_t now_ns);

void jit_maps_flush(void);

void jit_maps_after_fork(void);
