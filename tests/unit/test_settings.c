#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/quantity.h"
#include "abi/settings.h"

static struct settings settings;

static struct setting_mistake read_two(const char *first, const char *second)
{
	const char *environment[] = {"HOME=/home/me", first, second, NULL};
	return settings_read((char *const *)environment, malloc, &settings);
}

static bool set(const char *variable)
{
	return !read_two(variable, NULL).setting;
}

static void assert_refused(const char *variable, const char *cause)
{
	assert_non_null(strstr(read_two(variable, NULL).cause ?: "", cause));
}

static void assert_all_mean(enum quantity_kind kind, uint64_t expected, const char *spellings)
{
	char *copy = strdup(spellings);
	for (char *rest = copy, *text; (text = strsep(&rest, "|"));) {
		uint64_t value = 0;
		const char *mistake = quantity_parse_whole(kind, text, &value);
		if (mistake || value != expected)
			fail_msg("'%s' gave %ju: %s", text, (uintmax_t)value,
				 mistake ?: "no error");
	}
	free(copy);
}

static void each_spelling_of_a_quantity_gives_the_same_number(void **state)
{
	(void)state;
	assert_all_mean(QUANTITY_TIME, 90000000000,
			"90|90s|90 sec|90Seconds|1m30s|1min 30s|1.5m|1.5 MIN|90000ms|9e1|0.025h");
	assert_all_mean(QUANTITY_TIME, 500000000, ".5|0.5s|+.5|500ms|500000\u00b5s|5e8ns");
	assert_all_mean(QUANTITY_SIZE, 64 << 20, "64M|64m|64Mi|64mb|64 MiB|65536K|.0625G|67108864");
	assert_all_mean(QUANTITY_RATE, 99,
			"99|99Hz|99 hz|99.0|99\r| 99\u00a0|'99'|\"99\"\r|\u201c99\u201d|99 # low");
	assert_all_mean(QUANTITY_RATE, 1100, "1.1k|1.1kHz|1_100|1.1e3|1.100k");
	assert_all_mean(QUANTITY_COUNT, 2000000, "2M|2000k|2e6");
}

static void what_is_ambiguous_or_wrong_is_refused_with_its_cause(void **state)
{
	(void)state;
	assert_refused("PSAMP_FREQ=1,000", "comma");
	assert_refused("PSAMP_FREQ=1.000", "point");
	assert_refused("PSAMP_FREQ=1 000", "more than one number");
	assert_refused("PSAMP_FREQ=1.5", "whole");
	assert_refused("PSAMP_FREQ=-5", "negative");
	assert_refused("PSAMP_FREQ=10ms", "unit");
	assert_refused("PSAMP_FREQ=\"99", "no number");
	assert_refused("PSAMP_FREQ=20001", "too large");
	assert_int_equal(settings.frequency, 997);
	assert_refused("PSAMP_DELAY=1m30", "each part needs a unit");
	assert_refused("PSAMP_DELAY=30s1m", "largest first");
	assert_refused("PSAMP_DELAY=18446744074s", "too large");
	assert_refused("PSAMP_MAX_SIZE=64", "too small");
	assert_refused("PSAMP_ENGINE=perf,timer", "no such choice");
	assert_refused("PSAMP_EVENT=cpu,nonsense", "unknown event");
	assert_string_equal(settings.events, "cpu");
}

static void words_are_found_in_any_case(void **state)
{
	(void)state;
	assert_true(set("PSAMP_ROTATE=True") && settings.rotate);
	assert_true(set("PSAMP_ROTATE='ON'\r") && settings.rotate);
	assert_true(set("PSAMP_SAVE_NAMES=No") && !settings.save_names);
	assert_true(set("PSAMP_ENGINE=Timer") && settings.engine == ENGINE_TIMER);
	assert_true(set("PSAMP_EVENT=[\"CPU\", Page_Faults, L1-dcache-loads, r01C2,]\r"));
	assert_string_equal(settings.events, "cpu,page-faults,l1-dcache-loads,r01C2");
}

static void a_period_is_a_size_only_for_alloc(void **state)
{
	(void)state;
	assert_true(set("PSAMP_PERIOD=512K") && settings.period == 512000);
	assert_null(read_two("PSAMP_PERIOD=512K", "PSAMP_EVENT=cpu,ALLOC").setting);
	assert_int_equal(settings.period, 512 << 10);
}

static void the_folder_has_a_cap_by_default_only_with_rotation(void **state)
{
	(void)state;
	assert_true(set("PSAMP_ROTATE=off") && !settings_max_total(&settings));
	assert_true(set("PSAMP_MAX_TOTAL='2 Gi'\r") && settings_max_total(&settings) == 2ull << 30);
	read_two("PSAMP_ROTATE=on", "PSAMP_MAX_SIZE=64M");
	assert_int_equal(settings_max_total(&settings), 1 << 30);
	read_two("PSAMP_ROTATE=on", "PSAMP_MAX_SIZE=2G");
	assert_int_equal(settings_max_total(&settings), 8ull << 30);
	assert_null(read_two("PSAMP_ROTATE=on", "PSAMP_MAX_TOTAL=\"Off\"").setting);
	assert_int_equal(settings_max_total(&settings), 0);
	assert_refused("PSAMP_MAX_TOTAL=500", "too small");
}

static void a_folder_is_read_as_a_shell_would(void **state)
{
	(void)state;
	assert_true(set("PSAMP_DIR=\"/my data\"\r") && !strcmp(settings.dir, "/my data"));
	assert_true(set("PSAMP_DIR=~/a") && !strcmp(settings.dir, "/home/me/a"));
	assert_true(set("PSAMP_DIR='${HOME}'") && !strcmp(settings.dir, "/home/me"));
	assert_true(set("PSAMP_DIR=./~/it's #1") && !strcmp(settings.dir, "./~/it's #1"));
	assert_refused("PSAMP_DIR=/data # shared", "comment");
	assert_true(set("PSAMP_DIR=/data # shared/"));
	assert_refused("PSAMP_DIR=~you/a", "no shell");
	assert_refused("PSAMP_DIR=$PWD/a", "no shell");
	assert_string_equal(read_two("HOME=", "PSAMP_DIR=~/a").cause, "HOME is not set");
}

static void an_empty_value_counts_as_unset(void **state)
{
	(void)state;
	assert_true(set("PSAMP_FREQ=\r") && settings.frequency == 997);
	assert_true(set("PSAMP_DIR=\"\"") && !strcmp(settings.dir, "psamp.data"));
}

static void every_default_is_valid(void **state)
{
	(void)state;
	settings_set_defaults(&settings);
	for (const struct setting *setting = setting_table; setting->name; setting++)
		assert_null(setting_parse(setting, setting->fallback,
					  &(struct setting_context){.allocate = malloc},
					  &settings));
}

static void only_a_near_name_gets_a_suggestion(void **state)
{
	(void)state;
	assert_string_equal(read_two("PSAMP_MAXSIZE=1", NULL).setting->name, "PSAMP_MAX_SIZE");
	assert_string_equal(read_two("PSAMP_events=1", NULL).setting->name, "PSAMP_EVENT");
	assert_true(set("PSAMP_HOME_OF_THE_USER=1"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_spelling_of_a_quantity_gives_the_same_number),
		cmocka_unit_test(what_is_ambiguous_or_wrong_is_refused_with_its_cause),
		cmocka_unit_test(words_are_found_in_any_case),
		cmocka_unit_test(a_period_is_a_size_only_for_alloc),
		cmocka_unit_test(the_folder_has_a_cap_by_default_only_with_rotation),
		cmocka_unit_test(a_folder_is_read_as_a_shell_would),
		cmocka_unit_test(an_empty_value_counts_as_unset),
		cmocka_unit_test(every_default_is_valid),
		cmocka_unit_test(only_a_near_name_gets_a_suggestion),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
