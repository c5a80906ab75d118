// build: tools/psym/attach/varied_periods.c
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "psym/attach/varied_periods.h"

enum { THREADS = 100000, PHASES = 4 };

/* Threads of one length are sampled in batches of uneven size, each with one draw. */
static void assert_fair(uint64_t usual_ns, uint64_t length_ns)
{
	struct period_range range = period_range_for(usual_ns);
	struct period_draws draws = {0};
	uint64_t phase_ns = (length_ns - range.least_ns) / PHASES, sums_ns[PHASES] = {0}, count = 0;
	while (count < THREADS) {
		uint64_t period_ns = period_draw(&draws, range, 12345);
		assert_in_range(period_ns, range.least_ns, range.most_ns);
		uint64_t batch = period_ns < usual_ns ? 1 : 5;
		for (uint64_t age_ns = period_ns; age_ns < range.least_ns + PHASES * phase_ns;
		     age_ns += period_ns)
			sums_ns[(age_ns - range.least_ns) / phase_ns] +=
				batch * period_weight_ns(range, period_ns, age_ns + 5000);
		period_note_uses(&draws, batch);
		count += batch;
	}
	for (int i = 0; i < PHASES; i++)
		assert_in_range(sums_ns[i] / count, phase_ns * 97 / 100, phase_ns * 103 / 100);
}

static void each_part_of_a_thread_gets_its_time(void **state)
{
	(void)state;
	for (uint64_t length_ns = 200000; length_ns < 10000000; length_ns += length_ns / 2)
		assert_fair(1000000, length_ns);
}

static void so_it_does_at_low_and_high_rates(void **state)
{
	(void)state;
	assert_fair(10000000, 500000);
	assert_fair(10000000, 15000000);
	assert_fair(100000, 200000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_part_of_a_thread_gets_its_time),
		cmocka_unit_test(so_it_does_at_low_and_high_rates),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
