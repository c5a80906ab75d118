#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"
#include "export/flame/label.h"

static void a_brief_name_drops_arguments_and_nothing_else(void **state)
{
	(void)state;
	static const char *const cases[][2] = {
		{"std::map<int, std::less<int> >::find(int const&) const", "std::map::find"},
		{"(anonymous namespace)::Cmp::operator()(int, void (*)(int))", "Cmp::operator()"},
		{"Key::operator<(Key const&)", "Key::operator<"},
		{"operator<<(std::ostream&, Key)", "operator<<"},
		{"run(int)::{lambda()#1}::operator()() const", "run::{lambda#1}::operator()"},
		{"<Vec<T> as Drop>::drop", "<Vec as Drop>::drop"},
		{"main.(*Server).serve", "main.(*Server).serve"},
		{"(anonymous app.js:1)", "(anonymous app.js:1)"},
		{"a<b", "a<b"},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *brief = brief_name(cases[i][0]);
		assert_string_equal(brief, cases[i][1]);
	}
}

static void a_name_loses_arguments_then_scopes_then_whole_characters(void **state)
{
	(void)state;
	static const struct {
		size_t columns;
		const char *text;
	} cases[] = {{24, "db::Tree<int>::größe()"},
		     {20, "db::Tree::größe"},
		     {11, "Tree::größe"},
		     {5, "größe"},
		     {4, "grö…"},
		     {3, "gr…"}};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *fitted = fitted_name(cases[0].text, cases[i].columns);
		assert_string_equal(fitted, cases[i].text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_brief_name_drops_arguments_and_nothing_else),
		cmocka_unit_test(a_name_loses_arguments_then_scopes_then_whole_characters),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
