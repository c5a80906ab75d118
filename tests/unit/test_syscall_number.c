/* Telling a finished system call from the instructions before the pc. */
// build: preload/base/arch_*.c
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/arch.h"

#ifdef __x86_64__
#define NUMBER(code) number_after((const uint8_t *)code, sizeof code - 1)

static uint64_t stack[8];

static bool is_readable(const void *start, size_t size)
{
	return (uintptr_t)start >= 4096 && size;
}

static long number_after(const uint8_t *code, size_t size)
{
	ucontext_t context = {.uc_mcontext.gregs = {[REG_RIP] = 4096,
						    [REG_RCX] = 4096,
						    [REG_R9] = 202,
						    [REG_RDI] = 3,
						    [REG_RBX] = 7,
						    [REG_RSP] = (greg_t)&stack[1],
						    [REG_RBP] = (greg_t)&stack[2]}};
	return arch_finished_syscall(&context, code, size, is_readable);
}

static void a_constant_or_a_surviving_register_gives_the_number(void **state)
{
	(void)state;
	assert_int_equal(NUMBER("\xb8\x01\x00\x00\x00\x0f\x05"), 1);
	assert_int_equal(NUMBER("\x31\xc0\x0f\x05"), 0);
	/* mov $232, %eax; mov 12(%rsp), %edx; mov %rcx, %r10 */
	assert_int_equal(NUMBER("\xb8\xe8\x00\x00\x00\x8b\x54\x24\x0c\x49\x89\xca\x0f\x05"), 232);
	/* mov %r9d, %eax */
	assert_int_equal(NUMBER("\x44\x89\xc8\x0f\x05"), 202);
}

static void a_stack_slot_gives_the_number_unless_it_may_have_changed(void **state)
{
	(void)state;
	stack[0] = 1, stack[3] = 17, stack[4] = 18;
	/* mov 16(%rsp), %rax */
	assert_int_equal(NUMBER("\x48\x8b\x44\x24\x10\x0f\x05"), 17);
	/* mov 16(%rbp), %rax; mov %rcx, %r10 */
	assert_int_equal(NUMBER("\x48\x8b\x45\x10\x49\x89\xca\x0f\x05"), 18);
	/* mov 16(%rsp), %rax; mov %rdx, (%rdi) */
	assert_int_equal(NUMBER("\x48\x8b\x44\x24\x10\x48\x89\x17\x0f\x05"), UNKNOWN_SYSCALL);
	/* mov -8(%rsp), %rax */
	assert_int_equal(NUMBER("\x48\x8b\x44\x24\xf8\x0f\x05"), UNKNOWN_SYSCALL);
}

/* The number after the stub was called by these instructions. */
#define NUMBER_IN_STUB(caller) number_in_stub(caller "\xe8\0\0\0", sizeof(caller) + 4)

static long number_in_stub(const char *caller, size_t size)
{
	uint8_t code[64];
	memset(code, 0xcc, sizeof code);
	memcpy(code + sizeof code - size, caller, size);
	stack[1] = (uintptr_t)code + sizeof code;
	return NUMBER("\x48\x89\xf0\x48\x89\xd7\x48\x89\xce\x4c\x89\xc2\x4d\x89\xca\x4c\x8b"
		      "\x44\x24\x08\x4c\x8b\x4c\x24\x10\x4c\x89\x5c\x24\x08\x0f\x05");
}

static void the_number_of_a_cancellable_call_comes_from_the_stubs_caller(void **state)
{
	(void)state;
	stack[6] = 232;
	/* mov 32(%rsp), %rsi; mov %rdx, %r8 */
	assert_int_equal(NUMBER_IN_STUB("\x48\x8b\x74\x24\x20\x49\x89\xd0"), 232);
	/* mov %rbx, %rsi; push %r9 */
	assert_int_equal(NUMBER_IN_STUB("\x48\x89\xde\x41\x51"), 7);
	/* mov 32(%rsp), %rsi; push %r9 */
	assert_int_equal(NUMBER_IN_STUB("\x48\x8b\x74\x24\x20\x41\x51"), UNKNOWN_SYSCALL);
	/* mov %rdi, %rsi, and the stub overwrites both */
	assert_int_equal(NUMBER_IN_STUB("\x48\x89\xfe"), UNKNOWN_SYSCALL);
}

static void doubt_gives_no_number(void **state)
{
	(void)state;
	/* mov %rdi, %rax; mov %rsi, %rdi */
	assert_int_equal(NUMBER("\x48\x89\xf8\x48\x89\xf7\x0f\x05"), UNKNOWN_SYSCALL);
	/* mov $1, %eax; mov (%rsp), %eax */
	assert_int_equal(NUMBER("\xb8\x01\x00\x00\x00\x8b\x04\x24\x0f\x05"), UNKNOWN_SYSCALL);
	/* mov (%rsp), %eax; xor %r8d, %r8d, whose tail reads as xor %eax, %eax */
	assert_int_equal(NUMBER("\x8b\x04\x24\x45\x31\xc0\x0f\x05"), UNKNOWN_SYSCALL);
	/* mov $9, %eax; jmp back */
	assert_int_equal(NUMBER("\xb8\x09\x00\x00\x00\xeb\xe0\x0f\x05"), UNKNOWN_SYSCALL);
}
#endif

int main(void)
{
#ifdef __x86_64__
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_constant_or_a_surviving_register_gives_the_number),
		cmocka_unit_test(a_stack_slot_gives_the_number_unless_it_may_have_changed),
		cmocka_unit_test(the_number_of_a_cancellable_call_comes_from_the_stubs_caller),
		cmocka_unit_test(doubt_gives_no_number),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
#endif
}
