/* Saves what names a module's functions into the recording, once per file. */
#pragma once
#include "capture/writer/log_writer.h"

/*
 * Saves those of the modules that the log has come to define, unless another thread is at it.
 * Returns whether it did anything.
 */
bool save_wanted_names(struct log_writer *writer);

/* In a capped folder, a parent's names may be gone by the time that its child needs them. */
void save_names_after_fork(struct log_writer *writer);

/* Saves those of every module in the target's table. */
void save_all_names(struct log_writer *writer);
