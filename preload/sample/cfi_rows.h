/* Reads just enough of CFI instructions to tell which addresses share a rule. */
#pragma once
#include <stdint.h>

/* The start of libunwind's struct dwarf_cie_info, which its headers keep back. */
struct cfi_instructions {
	const uint8_t *common_start, *common_end, *start, *end;
	uint64_t code_unit;
};

/* As runtime_addr; end is the first address past it. */
struct code_span {
	uint64_t start, end;
};

/* The end of the instruction at at, or some place past end. */
const uint8_t *cfi_skip(const uint8_t *at, const uint8_t *end);

/* The part of a function that has the same rule as runtime_addr; in doubt, that address alone. */
struct code_span cfi_row_at(const struct cfi_instructions *instructions, struct code_span function,
			    uint64_t runtime_addr);
