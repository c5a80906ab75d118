/*
 * Derives a frame from machine code, by following its jumps: from the pc to a return, or from an
 * entry to the pc. It needs neither symbols nor the function's bounds. Only x86-64 is known.
 */
#pragma once
#include <stddef.h>

#include "capture/unwind/x86_state.h"

struct code_source {
	/* X86_READ_BYTES of code, valid until the next call; or NULL. */
	const uint8_t *(*read)(void *context, uint64_t runtime_addr);
	void *context;
	unsigned most_instructions;
	bool follows_switches; /* as if to the code after the jump, where a case usually lies */
};

/* The caller's registers, in terms of those at the pc. The return address lies below its sp. */
struct code_frame {
	union symbolic sp, fp;
};

bool code_flow_to_return(const struct code_source *source, uint64_t pc, bool follows_call,
			 struct code_frame *frame);

enum reach { IMPOSSIBLE, POSSIBLE, CERTAIN };

/*
 * Whether code that is entered there gets to the pc within that one call. If CERTAIN, frame is set,
 * though perhaps to ROOT_UNKNOWN.
 */
enum reach code_flow_from_entry(const struct code_source *source, uint64_t entry, uint64_t pc,
				struct code_frame *frame);

/* Whether it runs into a trap within a few instructions, as after the call of a fiber's function.
 */
bool code_flow_ends_in_trap(const struct code_source *source, uint64_t pc);
