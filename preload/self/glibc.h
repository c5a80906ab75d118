/*
 * What only glibc has. The references are weak, so that a musl program which inherits LD_PRELOAD
 * starts all the same: nothing is recorded there, and the hooks pass every call on.
 */
#pragma once
#include <link.h>

#define IF_PRESENT __attribute__((weak, visibility("default")))

#pragma weak _r_debug

/* Where the kernel left argc, with the arguments after it. */
extern void *__libc_stack_end IF_PRESENT;

IF_PRESENT int __cxa_at_quick_exit(void (*function)(void *), void *object);
IF_PRESENT int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
				 void *object);

/* The first entry in the loader's list: the program itself. */
static inline const struct link_map *program_map(void)
{
	extern struct r_debug *_dl_debug_addr IF_PRESENT; /* musl's */
	return &_r_debug ? _r_debug.r_map : &_dl_debug_addr ? _dl_debug_addr->r_map : NULL;
}
