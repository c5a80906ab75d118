/*
 * What probes need to know of each processor. AArch64 is missing: its kernel steps over a
 * breakpoint only after delivering the signal, so the thread would come back to it for ever.
 */
#include <elf.h>

#include "abi/probes.h"

static const char *const x86_64_registers[] = {
	"ax,rax", "dx,rdx", "cx,rcx", "bx,rbx", "si,rsi", "di,rdi", "bp,rbp", "sp,rsp",
	"r8",	  "r9",	    "r10",    "r11",	"r12",	  "r13",    "r14",    "r15",
};

static const struct calling_convention x86_64 = {
	.register_names = x86_64_registers,
	.register_count = sizeof x86_64_registers / sizeof *x86_64_registers,
	.argument_registers = 6,
	.float_registers = 8,
	.arguments = {5, 4, 1, 2, 8, 9},
	.first_stack_offset = 8,
};

const struct calling_convention *calling_convention_of(uint16_t machine)
{
	return machine == EM_X86_64 ? &x86_64 : NULL;
}
