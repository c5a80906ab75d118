/* Telling a finished system call from the instructions before the pc. */
// build: preload/base/arch_*.c
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arch.h"

#ifdef __x86_64__
#define NUMBER(code) number_after((const uint8_t *)code, sizeof code - 1)

static long number_after(const uint8_t *code, size_t size)
{
	ucontext_t context = {
		.uc_mcontext.gregs = {
			[REG_RIP] = 4096, [REG_RCX] = 4096, [REG_R9] = 202, [REG_RDI] = 3}};
	return arch_finished_syscall(&context, code, size);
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
#else
static void a_constant_or_a_surviving_register_gives_the_number(void **state)
{
	(void)state;
	skip();
}
#define doubt_gives_no_number a_constant_or_a_surviving_register_gives_the_number
#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_constant_or_a_surviving_register_gives_the_number),
		cmocka_unit_test(doubt_gives_no_number),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
