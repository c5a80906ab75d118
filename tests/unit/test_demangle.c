#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "base/memory.h"
#include "symbols/demangle.h"

static void symbols_become_the_names_that_their_authors_wrote(void **state)
{
	(void)state;
	static const char *const cases[][2] = {
		{"memcpy@@GLIBC_2.14", "memcpy"},
		{"parse.part.0.cold", "parse"},
		{"parse.constprop.0.isra.0", "parse"},
		{"parse.llvm.1234", "parse"},
		{"parse.coldest", "parse.coldest"},
		{"work._omp_fn.0", "work._omp_fn.0"},
		{"_ZN4shop4sellEi.cold", "shop::sell(int)"},
		{"_Z3maxIiET_S0_S0_", "max<int>(int, int)"},
		{"_ZN3app5Mixer5churn17h0123456789abcdefE", "app::Mixer::churn"},
		{"_RNvCs1234_3app4main", "app::main"},
		{"_Zebra", "_Zebra"},
	};
	struct pool pool = {0};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *base = pool_string(&pool, cases[i][0], symbol_base_length(cases[i][0]));
		const char *name = demangle(&pool, base);
		assert_string_equal(name ? name : base, cases[i][1]);
	}
	pool_free(&pool);
}

static void a_symbol_that_expands_or_nests_without_end_is_left_as_it_is(void **state)
{
	(void)state;
	struct pool pool = {0};
	char symbol[100000] = "_Z1f1aIiiE";
	for (const char *each = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *each; each++)
		snprintf(symbol + strlen(symbol), 16, "S_IS%c_S%c_E", *each, *each);
	assert_null(demangle(&pool, symbol));
	for (size_t length = 2000; length < sizeof symbol - 1; length *= 2) {
		memset(symbol + 4, 'P', length - 4);
		memcpy(symbol + length, "i", 2);
		assert_null(demangle(&pool, symbol));
	}
	pool_free(&pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbols_become_the_names_that_their_authors_wrote),
		cmocka_unit_test(a_symbol_that_expands_or_nests_without_end_is_left_as_it_is),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
