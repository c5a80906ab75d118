#pragma once
#include <stdbool.h>

extern bool init_has_begun __attribute__((visibility("hidden")));

/* Starts the recorder, unless that has been tried. Only the first thread gets here first. */
void init_once(void);
