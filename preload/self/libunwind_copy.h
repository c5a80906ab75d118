/*
 * Our private copy of libunwind, cut off from libc: it opens no pipe, takes no lock of the host's
 * and cannot abort. One thread at a time may use it.
 */
#pragma once
#include <libunwind.h>
#include <stdbool.h>

struct libunwind {
	unw_addr_space_t space;
	__typeof__(unw_init_remote) *init_remote;
	__typeof__(unw_step) *step;
	__typeof__(unw_get_reg) *get_reg;
	__typeof__(unw_is_signal_frame) *is_signal_frame;
	int (*search_table)(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			    unw_proc_info_t *info, int need_unwind_info, void *argument);
};

/* Looks beside libpsamp.so, then in the system's library folders. Returns 0 or -errno. */
long libunwind_load(struct libunwind *library, unw_accessors_t *accessors);

/* Runs job, which calls the library. Returns false if the library tried to abort. */
bool libunwind_guarded(void (*job)(void *), void *argument);
