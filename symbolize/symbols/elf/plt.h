/* The stubs through which calls reach other libraries and ifuncs, on x86-64 and AArch64. */
#pragma once
#include "symbols/batch.h"

/* Names each CODE_UNKNOWN address in a stub after the relocation of the slot that it jumps by. */
void name_plt_stubs(struct batch *batch, const struct module_files *files);
