/* Copies the files in which runtimes name their generated code into the recording, as they grow. */
#pragma once
#include "capture/writer/log_writer.h"

/* Notes what an earlier process with the same id has left in the map, so as never to copy that. */
void jit_maps_start(struct log_writer *writer);

/* Copies what is new, at most ten times a second. Returns whether it did anything. */
bool jit_maps_poll(struct log_writer *writer, uint64_t now_ns);

void jit_maps_flush(struct log_writer *writer);
