# Three functions with neither .size nor CFI, each with a loop that is aligned like a function.
	.macro function name, call:vararg
	.p2align 4
\name:	\call
	.p2align 4
\name\().loop:
	.fill 40, 1, 0x90
	dec %rdi
	jnz \name\().loop
	ret
	.endm

	.text
	.globl exported
	function exported, call called
	function called, nop
	function in_table, nop

	.data
	.quad in_table
	.section .note.GNU-stack, "", @progbits
