#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "abi/settings.h"

static struct settings settings;

static bool set(const char *name, const char *value)
{
	settings_set_defaults(&settings);
	return setting_parse(setting_find(name, strlen(name)), value, &settings);
}

static void times_and_sizes_take_units_and_fractions(void **state)
{
	(void)state;
	assert_true(set("PSAMP_DELAY", "500ms") && settings.delay_ns == 500000000);
	assert_true(set("PSAMP_DELAY", "1.25") && settings.delay_ns == 1250000000);
	assert_true(set("PSAMP_DURATION", "5m") && settings.duration_ns == 300000000000);
	assert_true(set("PSAMP_MAX_SIZE", "1.5G") && settings.max_size == 3 << 29);
	assert_true(set("PSAMP_MAX_SIZE", "8192") && settings.max_size == 8192);
}

static void a_bad_or_empty_value_leaves_the_default(void **state)
{
	(void)state;
	assert_true(set("PSAMP_FREQ", "") && settings.frequency == 997);
	assert_true(!set("PSAMP_FREQ", "20001") && settings.frequency == 997);
	assert_true(!set("PSAMP_DELAY", "18446744074s") && settings.delay_ns == 0);
	assert_true(!set("PSAMP_ENGINE", "perf,timer") && settings.engine == ENGINE_AUTO);
	assert_true(!set("PSAMP_EVENT", "cpu,,") && !strcmp(settings.events, "cpu"));
}

static void every_default_is_valid(void **state)
{
	(void)state;
	for (const struct setting *setting = setting_table; setting->name; setting++)
		assert_true(set(setting->name, setting->fallback));
}

static void only_a_near_name_gets_a_suggestion(void **state)
{
	(void)state;
	assert_string_equal(setting_nearest("PSAMP_MAXSIZE", 13)->name, "PSAMP_MAX_SIZE");
	assert_string_equal(setting_nearest("PSAMP_events", 12)->name, "PSAMP_EVENT");
	assert_null(setting_nearest("PSAMP_HOME_OF_THE_USER", 22));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_and_sizes_take_units_and_fractions),
		cmocka_unit_test(a_bad_or_empty_value_leaves_the_default),
		cmocka_unit_test(every_default_is_valid),
		cmocka_unit_test(only_a_near_name_gets_a_suggestion),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
