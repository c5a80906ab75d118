/* The lines that V8 writes into a jitdump. */
#pragma once
#include "symbols/scanner.h"

/* Only optimised code's are right: for baseline code, V8 gives offsets in the bytecode. */
bool v8_label_has_lines(struct byte_span label);

/*
 * lines belongs to the code of that size at start. Gives the line in file of the instruction at
 * runtime_addr; 0 if it is in doubt, or in another file.
 */
uint32_t v8_line_at(struct byte_span lines, uint64_t start, uint64_t size, const char *file,
		    uint64_t runtime_addr);
