/*
 * AddressSanitizer refuses to start unless its library is the first that dl_iterate_phdr lists. It
 * looks before our constructor runs, so until then we leave ourselves out. Its option to skip the
 * check cannot be set from here: a program's own __asan_default_options would hide ours.
 */
#include <link.h>

#include "hooks/hook.h"
#include "init.h"

typedef int object_visitor(struct dl_phdr_info *object, size_t size, void *argument);

struct visit {
	object_visitor *visitor;
	void *argument;
};

static int visit_unless_ours(struct dl_phdr_info *object, size_t size, void *argument)
{
	const struct visit *visit = argument;
	return object->dlpi_addr == objects_own_map()->l_addr
		       ? 0
		       : visit->visitor(object, size, visit->argument);
}

__attribute__((noinline)) static int visit_others(object_visitor *visitor, void *argument)
{
	return NEXT(dl_iterate_phdr)(visit_unless_ours, &(struct visit){visitor, argument});
}

HOOK int dl_iterate_phdr(object_visitor *visitor, void *argument)
{
	if (!init_has_begun && objects_next_definer("__asan_init"))
		return visit_others(visitor, argument);
	return NEXT(dl_iterate_phdr)(visitor, argument);
}
