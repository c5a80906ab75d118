#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "profile/diff/same_code.h"

#define X86(text) ((struct code){(const uint8_t *)(text), sizeof(text) - 1, EM_X86_64})
#define AARCH64(...)                                                                               \
	((struct code){(const uint8_t *)(uint32_t[]){__VA_ARGS__},                                 \
		       sizeof((uint32_t[]){__VA_ARGS__}), EM_AARCH64})

/* push %rbx; mov $NUMBER,%ebx; mov %rdi,%rdx; lea DATA(%rip),%rdi; call CALLEE; pop %rbx; ret */
#define FUNCTION(number, data, callee)                                                             \
	"\x53\xbb" number "\0\0\0\x48\x89\xfa\x48\x8d\x3d" data "\0\0\xe8" callee "\xff\xff\x5b\xc3"

static void x86_code_that_only_moved_is_the_same(void **state)
{
	(void)state;
	assert_true(same_code(X86(FUNCTION("\x07", "\x10\x20", "\x30\xfe")),
			      X86(FUNCTION("\x07", "\x90\x21", "\x10\xfd"))));
}

static void x86_code_with_another_constant_or_length_differs(void **state)
{
	(void)state;
	struct code code = X86(FUNCTION("\x07", "\x10\x20", "\x30\xfe"));
	assert_false(same_code(code, X86(FUNCTION("\x08", "\x10\x20", "\x30\xfe"))));
	assert_false(same_code(code, X86(FUNCTION("\x07", "\x10\x20", "\x30\xfe") "\x90")));
}

/* adrp x0, PAGE; add x0, x0, OFFSET; bl CALLEE; ldr x1, [x2, FIELD] */
static void aarch64_code_may_move_but_not_read_another_field(void **state)
{
	(void)state;
	struct code code = AARCH64(0x90000080, 0x91010000, 0x94000010, 0xf9400441);
	assert_true(same_code(code, AARCH64(0xb0000100, 0x91048000, 0x97ffff00, 0xf9400441)));
	assert_false(same_code(code, AARCH64(0x90000080, 0x91010000, 0x94000010, 0xf9400841)));
	assert_false(same_code(code, AARCH64(0x90000080, 0x91010000, 0x14000010, 0xf9400441)));
}

static void a_function_with_a_twin_in_its_file_is_not_unique(void **state)
{
	(void)state;
	struct code segment = X86(FUNCTION("\x07", "\x10\x20", "\x30\xfe") FUNCTION(
		"\x08", "\x10\x20", "\x30\xfe") FUNCTION("\x07", "\x40\x20", "\x80\xfe"));
	size_t size = segment.size / 3;
	for (size_t i = 0; i < 3; i++) {
		struct code function = {segment.bytes + i * size, size, EM_X86_64};
		assert_int_equal(code_is_unique(function, segment), i == 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_code_that_only_moved_is_the_same),
		cmocka_unit_test(x86_code_with_another_constant_or_length_differs),
		cmocka_unit_test(aarch64_code_may_move_but_not_read_another_field),
		cmocka_unit_test(a_function_with_a_twin_in_its_file_is_not_unique),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
