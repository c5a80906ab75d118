#include "capture/target.h"

#include "base/sys.h"

void target_free(struct target *target)
{
	rule_cache_free(&target->rules);
	module_table_free(&target->modules);
	unmap_memory(target->remapped, sizeof *target->remapped);
	target->remapped = NULL;
}
