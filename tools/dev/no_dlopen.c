/* Stands in for dlopen in the static psym of `make dist`. */
#include <stddef.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*): the name is the linker's
void *__wrap_dlopen(const char *name, int flags)
{
	(void)name, (void)flags;
	return NULL;
}
