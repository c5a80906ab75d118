/*
 * Our private copy of libunwind, cut off from libc: it opens no pipe, takes no lock of the host's
 * and cannot abort. One thread at a time may use it.
 */
#pragma once
#include <libunwind.h>
#include <stdbool.h>

enum { LIBUNWIND_SCRATCH_BYTES = 56 << 10 };

struct libunwind {
	unw_addr_space_t space;
	__typeof__(unw_init_remote) *init_remote;
	__typeof__(unw_step) *step;
	__typeof__(unw_get_reg) *get_reg;
	int (*search_table)(unw_addr_space_t space, unw_word_t ip, void *table,
			    unw_proc_info_t *info, int need_unwind_info, void *argument);
	uint8_t *scratch; /* for the holder of the lock */
};

/* How to load it. */
struct libunwind_source {
	const char *cwd,
		*neighbour; /* it is sought beside that file, then in the system's folders */
	uint64_t page_size;
	long (*with_fds)(long (*job)(void *), void *argument); /* runs a job that opens files */
	const unw_accessors_t *accessors;
};

/* Loads it on the first call. NULL if it is missing, or cannot be had just now. */
const struct libunwind *libunwind_lock(const struct libunwind_source *source);
void libunwind_unlock(void);

/* True once loading has been tried, and has failed. */
bool libunwind_is_missing(void);

/* Runs job, which calls the library. Returns false if the library tried to abort. */
bool libunwind_guarded(void (*job)(void *), void *argument);

void libunwind_after_fork(void);
