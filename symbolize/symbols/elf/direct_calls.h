/* Finds direct calls in machine code without disassembling it. */
#pragma once
#include "symbols/elf/elf_file.h"

struct call_search {
	uint16_t machine;
	struct byte_span code;
	uint64_t elf_addr; /* of the code */
	size_t offset;
};

/*
 * Steps to the next call. On x86-64 it also takes other instructions' bytes for calls, so check
 * the target.
 */
static inline bool next_direct_call(struct call_search *search, uint64_t *target)
{
	enum { X86_CALL = 0xe8, X86_CALL_SIZE = 5, ARM_BL = 0x25 };
	struct byte_span code = search->code;
	while (search->machine == EM_AARCH64 && search->offset + 4 <= code.size) {
		uint32_t word = (uint32_t)span_fixed(code, search->offset, 4);
		*target = search->elf_addr + search->offset + (uint64_t)((int32_t)(word << 6) >> 4);
		search->offset += 4;
		if (word >> 26 == ARM_BL)
			return true;
	}
	if (search->machine != EM_X86_64 || search->offset + X86_CALL_SIZE > code.size)
		return false;
	const uint8_t *call = memchr(code.data + search->offset, X86_CALL,
				     code.size - search->offset - (X86_CALL_SIZE - 1));
	if (!call)
		return false;
	search->offset = (size_t)(call - code.data) + 1;
	*target = search->elf_addr + search->offset + 4 +
		  (uint64_t)(int32_t)span_fixed(code, search->offset, 4);
	return true;
}
