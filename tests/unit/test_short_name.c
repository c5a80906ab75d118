#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/escape.h"
#include "base/memory.h"
#include "base/short_name.h"

static void assert_shortened(const char *name, size_t columns, const char *expected)
{
	AUTO_FREE char *text = shortened_name(name, columns);
	assert_string_equal(text, expected);
}

static void template_arguments_go_first_and_parameters_next(void **state)
{
	(void)state;
	const char *name = "std::map<int, std::less<int> >::find(int const&) const";
	assert_shortened(name, 80, name);
	assert_shortened(name, 40, "std::map<...>::find(int const&) const");
	assert_shortened(name, 30, "std::map<...>::find(...) const");
}

static void brackets_that_hold_no_arguments_stay(void **state)
{
	(void)state;
	assert_shortened("operator<< <char, wchar_t>(stream<char>&)", 21, "operator<< <...>(...)");
	assert_shortened("less<long long>::operator()(long, long)", 26,
			 "less<...>::operator()(...)");
	assert_shortened("(anonymous namespace)::f(long, long)", 29,
			 "(anonymous namespace)::f(...)");
	assert_shortened("<Vec<Option<u8>> as Drop>::drop", 24, "<Vec<...> as Drop>::drop");
}

static void outer_scopes_go_whole(void **state)
{
	(void)state;
	const char *name = "std::__cxx11::basic_string<char, traits>::compare(char const*) const";
	assert_shortened(name, 44, "...::basic_string<...>::compare(...) const");
	assert_shortened(name, 32, "...::compare(...) const");
	assert_shortened("  org.example.shop.Basket.total", 18, "  ...Basket.total");
	assert_shortened("github.com/some/thing/http.(*conn).serve", 24, ".../http.(*conn).serve");
	assert_shortened("handle /srv/app/routes/users.js:12", 24, "handle .../users.js:12");
}

static void any_name_fits(void **state)
{
	(void)state;
	static const char *const pieces[] = {"<",	 ">",	 "(",	 ")",  "a", " ",
					     "operator", "\033", "\xff", "::", ".", "/"};
	unsigned seed = 1;
	for (int round = 0; round < 20000; round++) {
		char name[256], *end = name;
		for (int i = 0; i < 20; i++)
			end += sprintf(end, "%s", pieces[rand_r(&seed) % COUNT_OF(pieces)]);
		size_t columns = 8 + rand_r(&seed) % 40;
		AUTO_FREE char *text = shortened_name(name, columns);
		assert_in_range(text_width(text), 1, columns);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(template_arguments_go_first_and_parameters_next),
		cmocka_unit_test(brackets_that_hold_no_arguments_stay),
		cmocka_unit_test(outer_scopes_go_whole),
		cmocka_unit_test(any_name_fits),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
