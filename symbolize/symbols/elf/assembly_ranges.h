/* Function bounds for code that has neither a sized symbol nor an FDE: hand-written assembly. */
#pragma once
#include "symbols/batch.h"

/* Whether nothing at all is known of the address yet. */
static inline bool is_uncovered(const struct address_info *info)
{
	return info->code.kind == CODE_UNKNOWN && !info->scope;
}

/* Gives each uncovered address in code the range between the nearest function bounds. */
void group_assembly(struct batch *batch, const struct module_files *files);
