/*
 * Reads instructions, to find a frame whose frame pointer cannot be had. Only x86-64 is known: on
 * other processors these recognise nothing.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CODE_CALL_BYTES = 8, CODE_STUB_BYTES = 12 };

/* What a function's first instructions do to the stack. */
struct prologue {
	size_t length;	   /* of the instructions that were understood */
	uint64_t bytes;	   /* by which they lower the sp */
	uint64_t saved_fp; /* how far below the first sp they save the fp; 0 if they do not */
};

struct prologue code_read_prologue(const uint8_t *code, size_t size);

/* The length of the instruction at code if it copies the sp to the fp; else 0. */
size_t code_sets_fp(const uint8_t *code, size_t size);

/* Whether anything here may lower the sp other than by pushing an argument. May err towards yes. */
bool code_may_grow_frame(const uint8_t *code, size_t size);

/* Bytes can be read in several ways, so both fields may be set. */
struct branch {
	uint64_t target; /* 0 if it is not direct */
	bool is_indirect;
};

/* The call that ends at runtime_addr, given the bytes before it. */
struct branch code_call_before(const uint8_t code[CODE_CALL_BYTES], uint64_t runtime_addr);

/* The jump that starts at code, which lies at runtime_addr. */
struct branch code_jump_at(const uint8_t *code, size_t size, uint64_t runtime_addr);

/* If this is a PLT stub, the address of the word through which it jumps; else 0. */
uint64_t code_stub_slot(const uint8_t code[CODE_STUB_BYTES], uint64_t runtime_addr);

/*
 * Whether these bytes, to which a call in Go's runtime returns, are where the scheduler was
 * entered. With is_last, whether they are where a thread starts will do too.
 */
bool code_is_go_root(const uint8_t code[CODE_CALL_BYTES], bool is_last);
