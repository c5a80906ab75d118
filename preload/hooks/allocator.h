#pragma once

/* If the settings ask for allocations, hooks the program's allocator. Before the engines start. */
void allocator_hooks_install(void);
