/* Reads the code that a walk passes through: a module's, or generated code. Never faults. */
#pragma once
#include "capture/unwind/code_flow.h"
#include "capture/unwind/stack_memory.h"

/* module is the one at that address, or NULL. */
bool code_read(struct stack_memory *memory, const struct module *module, uint64_t runtime_addr,
	       void *buffer, size_t size);

struct code_reader {
	struct code_source source;
	struct stack_memory *memory;
	const struct module *module;
	/* The bytes at hand. */
	uint64_t start, size;
	const uint8_t *bytes;
	uint8_t copy[256];
};

/* With a module it reads only that module's code, so what is derived holds while that is loaded. */
const struct code_source *code_reader_start(struct code_reader *reader, struct stack_memory *memory,
					    const struct module *module);
