# What psym recognises of glibc's three cancellation helpers, and two functions that call them.
	.macro function name, body:vararg
	.type \name, @function
\name:	.cfi_startproc
	\body
	ret
	.cfi_endproc
	.size \name, . - \name
	.endm

	.macro stub
	mov (%rdi), %eax
	testb $8, (%rdi)
	mov %r11, 8(%rsp)
	syscall
	.endm

	.text
	function helper_internal, call helper_stub
	function helper_with_errno, call helper_internal
	function wrapper_near, call helper_with_errno
	.fill 1000, 1, 0xcc
	function wrapper_far, call helper_internal
	function helper_stub, stub
	.section .note.GNU-stack, "", @progbits
