/* Where functions start and end in stripped code, as the unwind tables tell. */
#pragma once
#include "symbols/batch.h"

/* Gives each CODE_UNKNOWN address the range of the FDE in .eh_frame that covers it. */
void group_by_unwind_ranges(struct batch *batch, const struct module_files *files);
