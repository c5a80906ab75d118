#include "self/libc.h"

#include <unistd.h>

extern void *__libc_stack_end IF_PRESENT;
extern char __libc_single_threaded IF_PRESENT;

const struct libc_traits libc_kinds[2] = {
	{.cancel_signal = 32,
	 .filters_masks = true,
	 .unloads = true,
	 .marker = "gnu_get_libc_version"},
	/* musl's 32 is for timers: their threads would take a sample for an expiry. */
	{.cancel_signal = 33,
	 .cancels_own_threads = true,
	 .has_tiny_stacks = true,
	 .ends_with_destructors = true,
	 .lacks_cfi = true,
	 .marker = "__dls3",
	 .malloc_wrappers = "calloc,posix_memalign,memalign,valloc"},
};

static char **noted_arguments;

void libc_note_arguments(char **arguments)
{
	noted_arguments = arguments;
}

/*
 * A program with start-up code of its own, as Go's linker makes, has run no constructor on musl.
 * So environ is still the kernel's, and follows argc, the arguments and a NULL.
 */
static char **arguments_before_environment(void)
{
	size_t count = 0;
	char **first = environ - 1;
	for (; (size_t)first[-1] != count; first--)
		count++;
	return first;
}

char **libc_arguments(void)
{
	if (!&_dl_debug_addr)
		return (char **)__libc_stack_end + 1;
	return noted_arguments = noted_arguments ?: arguments_before_environment();
}

bool libc_has_seen_threads(void)
{
	return &__libc_single_threaded && !__libc_single_threaded;
}
