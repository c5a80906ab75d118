/*
 * The program's C library: glibc or musl. One build serves both, so what only one of them has is
 * referred to weakly, and only here. hooks/musl.c has the hooks that only musl programs need.
 */
#pragma once
#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#define IF_PRESENT __attribute__((weak, visibility("default")))

#pragma weak _r_debug
extern struct r_debug *_dl_debug_addr IF_PRESENT;

struct libc_traits {
	/* It lets no program catch this signal or wait for it. */
	int cancel_signal;
	/* A hand-filled set does not block that signal either. */
	bool filters_masks;
	/* dlclose can unmap an object. */
	bool unloads;
	/* Its own functions may call pthread_cancel, past our hook. */
	bool cancels_own_threads;
	/* A thread's stack may have no room for a signal frame. */
	bool has_tiny_stacks;
	/* Exit handlers run before the destructors of libraries, and not after them. */
	bool ends_with_destructors;
	/* It has no unwind tables, and is its own loader. */
	bool lacks_cfi;
	/* A function that nothing else defines. */
	char marker[24];
	/* Those of its allocation functions that only call another, as any program would. */
	char malloc_wrappers[40];
};

extern const struct libc_traits libc_kinds[2] __attribute__((visibility("hidden")));

/* Layers that let glibc's programs run on musl define glibc's names too, so we ask for musl's. */
static inline const struct libc_traits *libc(void)
{
	return &libc_kinds[&_dl_debug_addr != NULL];
}

/* What the loader publishes for debuggers. */
static inline const struct r_debug *loader_state(void)
{
	return &_dl_debug_addr ? _dl_debug_addr : &_r_debug;
}

/* The first entry in the loader's list: the program itself. */
static inline const struct link_map *program_map(void)
{
	return loader_state()->r_map;
}

/* The program's argv, where the kernel left it: at the top of the first thread's stack. */
char **libc_arguments(void);

/* musl tells that to nobody but its own __libc_start_main. */
void libc_note_arguments(char **arguments);

/* Whether libc knows of a second thread. It may go on saying so in the child of a fork. */
bool libc_has_seen_threads(void);
