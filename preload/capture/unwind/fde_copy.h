/*
 * Presents one FDE to libunwind. Its only way in is a search of a table, described by
 * unw_dyn_info_t, whose layout has changed twice under one soname. So it gets a description that
 * means the same in each layout, and reads the table and a plain copy of the FDE through our
 * accessor, at addresses below any mapping.
 */
#pragma once
#include "base/libunwind_copy.h"
#include "capture/unwind/cfi_rows.h"

/* Copies the FDE and its CIE into the library's scratch memory. Fails if they do not fit. */
bool fde_copy_make(const struct libunwind *library, const struct cfi_function *function);

/* For libunwind's find_proc_info. */
int fde_copy_describe(const struct libunwind *library, const struct cfi_function *function,
		      unw_proc_info_t *info, int need_unwind_info, void *argument);

/* For its access_mem. Returns whether the address is one of the made-up ones. */
bool fde_copy_read(const struct libunwind *library, uint64_t address, uint64_t *value);
