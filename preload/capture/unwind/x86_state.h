/*
 * What instructions do to the registers and the stack, in terms of the values that the registers
 * had at a first instruction. Only moves and constant sums are followed. That is enough, since a
 * function has no other way to restore its caller's sp and fp.
 */
#pragma once
#include "capture/unwind/x86_decode.h"

/* Roots from X86_REGISTERS on stand for values of the sp that are not known, as after aligning. */
enum { ROOT_UNKNOWN = 63, MOST_STORES = 12 };

/* The first value of the register root, plus offset; or with loads, [root + at] + offset. */
union symbolic {
	struct {
		int64_t offset : 28;
		int64_t at : 28;
		uint64_t root : 6;
		uint64_t loads : 2; /* 2 for the word that all this points to */
	};
	uint64_t bits;
};

struct x86_state {
	union symbolic registers[X86_REGISTERS];
	struct {
		union symbolic address, value;
	} stores[MOST_STORES];
	uint8_t store_count, next_root;
};

static inline union symbolic symbolic_register(unsigned number)
{
	return (union symbolic){.root = number};
}

union symbolic symbolic_add(union symbolic value, int64_t amount);

/* The word that lay at an address at first. */
union symbolic symbolic_load(union symbolic address);

void x86_state_start(struct x86_state *state);

/* The word that lies at an address now. */
union symbolic x86_state_load(const struct x86_state *state, union symbolic address);

/* Jumps and returns change nothing, and a call is taken to have returned. */
void x86_state_execute(struct x86_state *state, const struct x86_instruction *instruction);
