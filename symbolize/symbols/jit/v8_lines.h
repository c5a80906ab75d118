/* The lines that V8 writes into a jitdump. */
#pragma once
#include "symbols/jit/jit_code.h"

/* Only optimised code's are right: for baseline code, V8 gives offsets in the bytecode. */
bool v8_label_has_lines(struct byte_span label);

/* The line in file of the instruction at runtime_addr; 0 if it is in doubt, or in another file. */
uint32_t v8_line_at(const struct jit_code *code, const char *file, uint64_t runtime_addr);
