/* Saves what names a module's functions into the recording, once per file. */
#pragma once
#include "capture/modules/modules.h"

void save_names_later(struct module *module);

/* Saves what is waiting, unless another thread is at it. Returns whether it did anything. */
bool save_names_now(void);

void save_names_after_fork(void);
