/*
 * Reads the usual CFI instructions of a function, as rows of addresses that share a rule. A step
 * with libunwind would find its code out of the cache, and take some 14 us for a single address.
 */
#pragma once
#include <stdbool.h>

#include "capture/unwind/rule.h"

/* Those of the CIE, and then the FDE's own. */
struct cfi_instructions {
	const uint8_t *common_start, *common_end, *start, *end;
	uint64_t code_unit;
	int64_t data_unit;
	uint64_t return_column;
};

/* As runtime_addr; end is the first address past it. */
struct code_span {
	uint64_t start, end;
};

struct cfi_function {
	struct cfi_instructions instructions;
	struct code_span code;
	bool is_signal_frame;
};

struct cfi_row {
	struct code_span code;
	union rule rule;
};

struct cfi_rows {
	const struct cfi_function *function;
	const uint8_t *at;
	uint64_t location;
	unsigned remembered_count;
	struct cfi_state {
		uint32_t cfa_column, cfa_offset;
		int64_t return_slot, fp_slot;
		bool is_outermost;
	} state, initial, remembered[4];
};

void cfi_rows_start(struct cfi_rows *rows, const struct cfi_function *function);

/* Gives them in order of address. Returns false at the end, and from any unusual instruction on. */
bool cfi_rows_next(struct cfi_rows *rows, struct cfi_row *row);

/* The end of the instruction at at, or some place past end. */
const uint8_t *cfi_skip(const uint8_t *at, const uint8_t *end);
