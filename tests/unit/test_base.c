/* Escaping, near matches and the containers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "base/escape.h"
#include "base/id_table.h"
#include "base/intern.h"
#include "base/near.h"
#include "profile/units.h"
#include "unit/log_writer.h"

static void assert_puts(void (*put)(FILE *, const char *), const char *raw, const char *wanted)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	put(out, raw);
	fclose(out);
	assert_string_equal(text, wanted);
}

static void controls_and_bad_utf8_become_visible(void **state)
{
	(void)state;
	assert_puts(put_text, "a\n\033[2J\x7f", "a\\x0a\\x1b[2J\\x7f");
	assert_puts(put_text, "\xc2\x9b \xe2\x80\xae", "\\x9b \\u202e");
	assert_puts(put_text, "\xc0\x80 \xed\xa0\x80 \xe2\x82",
		    "\\xc0\\x80 \\xed\\xa0\\x80 \\xe2\\x82");
	assert_puts(put_text, "größe 函数", "größe 函数");
	assert_puts(put_html, "<a b='\"'>&\n", "&lt;a b=&#39;&quot;&#39;&gt;&amp;\\x0a");
	assert_puts(put_json_string, "</s>\"\\\n\xffé", "\"\\u003c/s>\\\"\\\\\\u000a\\\\xffé\"");
}

static void shortened_text_fits_whatever_the_bytes(void **state)
{
	(void)state;
	for (uint64_t seed = 1, round = 0; round < 5000; round++) {
		char raw[64] = {0};
		for (size_t i = random_below(&seed, sizeof raw); i--;)
			raw[i] = (char)(1 + random_below(&seed, 255));
		size_t columns = 8 + random_below(&seed, 60);
		AUTO_FREE char *text = shortened_text(raw, columns);
		assert_in_range(text_width(text), 0, columns);
		assert_puts(put_text, text, text);
	}
}

static void misspellings_are_offered_before_longer_names(void **state)
{
	(void)state;
	struct near_matches near = {.word = "prase"};
	near_offer(&near, "lex");
	near_offer(&near, "do_prase_all");
	near_offer(&near, "parse");
	AUTO_FREE char *remedy = near_remedy(&near, "");
	assert_string_equal(remedy, "did you mean parse or do_prase_all?");
}

static void containers_keep_what_they_were_given(void **state)
{
	(void)state;
	struct intmap map = {0};
	struct id_table table = {0};
	struct string_pool pool = {0};
	for (uint32_t i = 0; i < 20000; i++) {
		*intmap_slot(&map, pair_key(i, 0)) = i;
		id_table_set(&table, 7 * i, i);
		assert_int_equal(intern_bytes(&pool, &i, sizeof i), i);
	}
	for (uint32_t i = 0; i < 20000; i++) {
		assert_int_equal(intmap_get(&map, pair_key(i, 0)), i);
		assert_int_equal(intmap_get(&map, pair_key(i, 1)), INTMAP_NONE);
		assert_int_equal(id_table_get(&table, 7 * i), i);
		assert_int_equal(id_table_get(&table, 7 * i + 1), ID_NONE);
		assert_int_equal(intern_bytes(&pool, &i, sizeof i), i);
	}
	intmap_free(&map);
	id_table_free(&table);
	string_pool_free(&pool);
}

static void consecutive_ids_survive_one_out_of_order(void **state)
{
	(void)state;
	struct id_table table = {0};
	for (uint32_t id = 0; id < 1000; id++)
		id_table_set(&table, id, id);
	id_table_set(&table, 500, 1000);
	for (uint32_t id = 0; id < 1000; id++)
		assert_int_equal(id_table_get(&table, id), id == 500 ? 1000 : id);
	assert_int_equal(id_table_get(&table, 1000), ID_NONE);
	id_table_free(&table);
}

static void amounts_read_well_in_each_unit(void **state)
{
	(void)state;
	assert_string_equal(amount(LOG_UNIT_NS, 1234567890).text, "1.235 s");
	assert_string_equal(amount(LOG_UNIT_COUNT, 1234567).text, "1,234,567");
	assert_string_equal(amount(LOG_UNIT_BYTES, 999).text, "999 B");
	assert_string_equal(amount(LOG_UNIT_BYTES, 999999).text, "1.0 MB");
	assert_string_equal(amount(LOG_UNIT_BYTES, UINT64_MAX).text, "18.4 EB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(controls_and_bad_utf8_become_visible),
		cmocka_unit_test(shortened_text_fits_whatever_the_bytes),
		cmocka_unit_test(misspellings_are_offered_before_longer_names),
		cmocka_unit_test(containers_keep_what_they_were_given),
		cmocka_unit_test(consecutive_ids_survive_one_out_of_order),
		cmocka_unit_test(amounts_read_well_in_each_unit),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
