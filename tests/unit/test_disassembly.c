#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "annotate/disassembly.h"

#define ARM_LOADER "/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1"

enum { ARM_INSTRUCTION_SIZE = 4, INSTRUCTIONS = 8 };

static uint64_t entry_point(const char *path)
{
	Elf64_Ehdr header;
	FILE *file = fopen(path, "re");
	assert_non_null(file);
	assert_int_equal(fread(&header, sizeof header, 1, file), 1);
	fclose(file);
	return header.e_entry;
}

static void aarch64_code_is_read_on_any_host(void **state)
{
	(void)state;
	uint64_t start = entry_point(ARM_LOADER);
	machine_code code = {0};
	assert_null(disassemble(&(struct disassembler){.intel_syntax = true}, ARM_LOADER, start,
				INSTRUCTIONS * ARM_INSTRUCTION_SIZE, &code));
	assert_int_equal(code.count, INSTRUCTIONS);
	size_t calls = 0;
	for (size_t i = 0; i < code.count; i++) {
		assert_int_equal(code.at[i].elf_addr, start + i * ARM_INSTRUCTION_SIZE);
		if (strncmp(code.at[i].text, "bl ", strlen("bl ")))
			continue;
		/* The loader starts by calling a static function, and is stripped. */
		calls++;
		assert_int_equal(code.at[i].target, strtoull(code.at[i].text + 3, NULL, 16));
		assert_null(code.at[i].symbol);
	}
	assert_true(calls > 0);
	machine_code_free(&code);
}

static void assert_refused(const char *program, uint64_t elf_addr, const char *reason)
{
	machine_code code = {0};
	struct error *error = disassemble(&(struct disassembler){.program = program}, ARM_LOADER,
					  elf_addr, ARM_INSTRUCTION_SIZE, &code);
	assert_non_null(error);
	assert_non_null(strstr(error->message, reason));
	assert_int_equal(code.count, 0);
	error_free(error);
}

static void a_failure_names_its_cause(void **state)
{
	(void)state;
	assert_refused(NULL, UINT32_MAX, "found no instructions");
	assert_refused("false", entry_point(ARM_LOADER), "false found no instructions");
	assert_refused("objdump; true", entry_point(ARM_LOADER), "cannot run objdump; true");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(aarch64_code_is_read_on_any_host),
		cmocka_unit_test(a_failure_names_its_cause),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
