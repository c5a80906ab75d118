/* Machine instructions as text, from objdump. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"

struct disassembler {
	const char *program; /* NULL: the first on PATH that knows the file's processor */
	bool intel_syntax;
};

struct machine_instruction {
	uint64_t elf_addr;
	char *text;
	uint64_t target; /* the elf_addr that it refers to; 0 if none */
	char *symbol;	 /* NULL unless a symbol starts exactly at the target */
};

typedef VECTOR(struct machine_instruction) machine_code;

/* Fills code, which must be empty, with at least one instruction, in ascending order. */
struct error *disassemble(const struct disassembler *disassembler, const char *path,
			  uint64_t elf_addr, uint64_t size, machine_code *code);

void machine_code_free(machine_code *code);
