/* What a program asks for through psamp.h. */
#pragma once
#include <stdbool.h>

/* Opens or closes the window for all threads. Returns false if the recorder is out of reach. */
bool control_set_wanted(bool wanted);

/*
 * Labels the calling thread. It makes no system call unless the thread's samples come in batches,
 * or it may have waited since the previous change.
 */
void control_set_label(const char *label);

/* Before the calling thread changes its name, which is like a change of label. */
void control_before_renaming(void);
