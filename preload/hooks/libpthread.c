#include "hooks/libpthread.h"

#include <dlfcn.h>

#include "base/util.h"
#include "hooks/rebind.h"
#include "self/objects.h"

/* Code that finds one of these by a weak reference calls the others, which it has not found. */
static void withdraw_hooks(void)
{
	const struct link_map *own = objects_own_map();
	struct binding bindings[] = {{.name = "pthread_create"},
				     {.name = "pthread_cancel"},
				     {.name = "pthread_setname_np"},
				     {.name = "thrd_create"}};
	for (struct binding *binding = bindings; binding < bindings + COUNT_OF(bindings);
	     binding++) {
		binding->original = elf_function(own->l_ld, own->l_addr, binding->name);
		binding->is_chosen = true;
	}
	rebind(bindings, COUNT_OF(bindings));
}

/* If a plugin brought it in later, it would replace our handler as it starts. */
void libpthread_load(void)
{
	if (objects_next_function("pthread_create"))
		return;
	withdraw_hooks();
	void *(*open_library)(const char *, int) = objects_next_function("__libc_dlopen_mode");
	if (open_library)
		open_library("libpthread.so.0", RTLD_NOW | RTLD_GLOBAL);
}
