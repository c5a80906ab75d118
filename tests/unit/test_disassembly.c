#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "annotate/disassembly.h"

static char *own_path;

static uint64_t entry_point(void)
{
	Elf64_Ehdr header;
	FILE *file = fopen(own_path, "re");
	assert_non_null(file);
	assert_int_equal(fread(&header, sizeof header, 1, file), 1);
	fclose(file);
	return header.e_entry;
}

static void assert_refused(const char *program, uint64_t elf_addr, const char *reason)
{
	machine_code code = {0};
	struct error *error = disassemble(&(struct disassembler){.program = program}, own_path,
					  elf_addr, 4, &code);
	assert_non_null(error);
	assert_non_null(strstr(error->message, reason));
	assert_int_equal(code.count, 0);
	error_free(error);
}

static void a_failure_names_its_cause(void **state)
{
	(void)state;
	assert_refused(NULL, UINT32_MAX, "found no instructions");
	assert_refused("false", entry_point(), "false found no instructions");
	assert_refused("objdump; true", entry_point(), "cannot run objdump; true");
}

int main(int argc, char **argv)
{
	(void)argc;
	own_path = argv[0];
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_failure_names_its_cause),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
