/*
 * Finds and reads a function's call frame information (CFI). Each function has a frame description
 * entry (FDE), which refers to a common information entry (CIE) for what many functions share.
 */
#pragma once
#include "capture/modules/module.h"
#include "capture/unwind/cfi_rows.h"

/* Bytes that hold FDEs and their CIEs. */
struct cfi_section {
	const uint8_t *start, *end;
	uint64_t runtime_addr; /* of start; for .debug_frame, which is not loaded, the bias */
	bool is_debug;
};

/* Reads the entry at at. Fails for a CIE, and for all that is damaged or not understood. */
bool fde_read(const struct cfi_section *section, const uint8_t *at, struct cfi_function *function);

/* The CFI of the function around an address. */
bool fde_find(const struct module *module, uint64_t runtime_addr, struct cfi_function *function);

/* Whether .eh_frame_hdr has a table that we can search. */
bool fde_has_table(const struct module *module);

/* The part of .eh_frame up to the last entry in that table; empty if there is none. */
struct code_span fde_listed_entries(const struct module *module);

struct cfi_section fde_index_section(const struct fde_index *index, const struct module *module,
				     bool is_debug);
