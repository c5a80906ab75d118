/* Where functions start and end in stripped code, as the unwind tables tell. */
#pragma once
#include "symbols/batch.h"

/* Gives each CODE_UNKNOWN address the range of the FDE in .eh_frame that covers it. */
void group_by_unwind_ranges(struct batch *batch, const struct module_files *files);

/* Calls visit with the range of each FDE. */
void unwind_ranges_visit(const struct module_files *files,
			 void (*visit)(const struct code_range *range, void *context),
			 void *context);
