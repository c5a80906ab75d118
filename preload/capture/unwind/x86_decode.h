/* The length and operands of any x86-64 instruction up to AVX-512. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* An instruction has at most 15 bytes. Decoding one that is too long reads up to this many. */
enum { X86_READ_BYTES = 32 };

/* Registers by their number in an encoding. */
enum { X86_AX, X86_CX, X86_DX, X86_BX, X86_SP, X86_BP, X86_SI, X86_DI, X86_REGISTERS = 16 };

/* Added to the opcodes that follow 0f, and to those of all other maps. */
enum { X86_0F = 0x100, X86_OTHER_MAP = 0x200 };

enum x86_operand {
	X86_NO_OPERAND,
	X86_REGISTER,	 /* rm */
	X86_BASED,	 /* memory at rm + displacement */
	X86_INDEXED,	 /* memory with an index register */
	X86_PC_RELATIVE, /* memory at the next instruction + displacement */
	X86_ELSEWHERE,	 /* absolute, or in another segment */
};

struct x86_instruction {
	unsigned length, opcode;
	bool is_wide; /* on 64 bits */
	enum x86_operand operand;
	uint8_t reg; /* or, in its low 3 bits, more of the opcode */
	uint8_t rm;  /* without an operand, the register in the opcode's low bits */
	int32_t displacement;
	int32_t immediate; /* its first 4 bytes at most; also a jump's distance */
};

bool x86_decode(const uint8_t code[X86_READ_BYTES], struct x86_instruction *instruction);
