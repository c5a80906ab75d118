/* A thread's samples and its unplaced time add up to its CPU clock. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "abi/cpu_account.h"

enum { PERIOD_NS = 1000000, SLACK_NS = 5 * PERIOD_NS };

static void samples_of_another_period_add_up(void **state)
{
	(void)state;
	struct cpu_account account = {0};
	uint64_t periods = 0;
	for (int i = 0; i < 1000; i++) {
		uint64_t weight = cpu_account_charge(&account, 1020000, PERIOD_NS);
		assert_in_range(weight, 1, 2);
		periods += weight;
	}
	assert_int_equal(periods, 1020);
	assert_int_equal(cpu_account_debt(&account, 1020 * (uint64_t)PERIOD_NS), 0);
}

static void only_the_debt_beyond_what_is_kept_is_due(void **state)
{
	(void)state;
	struct cpu_account account = {.settled_ns = 100};
	assert_int_equal(cpu_account_settle(&account, 90, 0), 0);
	assert_int_equal(cpu_account_settle(&account, 130, 50), 0);
	assert_int_equal(cpu_account_settle(&account, 180, 50), 30);
	assert_int_equal(cpu_account_settle(&account, 180, 0), 50);
}

/* In each round the clock gets from none to twice the time that the event has counted. */
static void the_total_follows_the_clock_whatever_is_stolen_or_missed(void **state)
{
	(void)state;
	struct cpu_account account = {0};
	uint64_t clock_ns = 0, logged_ns = 0;
	unsigned seed = 1;
	for (int round = 0; round < 10000; round++) {
		clock_ns += rand_r(&seed) % (2 * PERIOD_NS);
		logged_ns += PERIOD_NS * cpu_account_charge(&account, PERIOD_NS + 7, PERIOD_NS);
		logged_ns += cpu_account_settle(&account, clock_ns, SLACK_NS);
		cpu_account_limit(&account, clock_ns, SLACK_NS);
		assert_in_range(logged_ns + account.rest_ns + SLACK_NS, clock_ns,
				clock_ns + 2 * (uint64_t)(SLACK_NS + PERIOD_NS + 7));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_of_another_period_add_up),
		cmocka_unit_test(only_the_debt_beyond_what_is_kept_is_due),
		cmocka_unit_test(the_total_follows_the_clock_whatever_is_stolen_or_missed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
