/*
 * Replays ticks that were recorded on Linux with HZ=250. Each file in tests/data/ticks is of a loop
 * that does three steps and sleeps: on an idle machine, beside spinning processes, or under a CPU
 * quota of 20%. A line is a tick: microseconds of CPU time, the rest of its evidence (met, elapsed,
 * sleeps, preemptions), and the step that it met, where 3 is none.
 *
 *   paced     wakes by the clock, at that rate
 *   drifting  works for 2.5 ms and sleeps for 2
 *   random    works for 7 or 9.5 ms, give or take half, and sleeps for 5
 *   alike     works for 1.2 ms and sleeps for up to 2
 *   tiny      works and sleeps for about 60 us
 */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "base/memory.h"
#include "profile/ticks/weights.h"
#include "unit/log_writer.h"

enum { TICK_US = 4000, TICK_NS = 1000 * TICK_US, MOST_TICKS = 4096, STEPS = 4 };

static struct tick ticks[MOST_TICKS];
static size_t tick_count;

/* Appends a trace, as a timer of that interval on the ticks would have seen it. */
static void add_trace(const char *name, unsigned interval_us)
{
	AUTO_FREE char *path = xformat("tests/data/ticks/%s.txt", name), *line = NULL;
	FILE *file = fopen(path, "re");
	assert_non_null(file);
	struct tick tick = {0};
	size_t size = 0, due_us = 0;
	while (getline(&line, &size, file) > 0) {
		char *at = line;
		tick.ran_ns += 1000 * strtoul(at, &at, 10);
		unsigned long met = strtoul(at, &at, 10);
		tick.evidence.met += met;
		tick.evidence.elapsed += strtoul(at, &at, 10);
		tick.evidence.sleeps += strtoul(at, &at, 10);
		tick.evidence.preemptions += strtoul(at, &at, 10);
		tick.caller = strtoul(at, &at, 10);
		tick.evidence.tick_us = TICK_US;
		if ((due_us += met * TICK_US) < interval_us)
			continue;
		due_us %= interval_us;
		assert_in_range(tick_count, 0, MOST_TICKS - 1);
		ticks[tick_count++] = tick;
		tick = (struct tick){0};
	}
	fclose(file);
}

static void weigh_thread(size_t start, size_t end, struct ticks *pool)
{
	struct ticks thread = {0};
	for (size_t i = start; i < end; i++)
		*vector_add(&thread) = &ticks[i];
	ticks_weigh_thread(thread, pool);
	vector_free(&thread);
}

static void replay(const char *name, unsigned interval_us)
{
	tick_count = 0;
	add_trace(name, interval_us);
	weigh_thread(0, tick_count, NULL);
}

/* In percent of the CPU time. */
struct outcome {
	double shown, by_step[STEPS];
};

static struct outcome outcome_of(size_t start, size_t end)
{
	struct outcome outcome = {0};
	double ran_ns = 0;
	for (size_t i = start; i < end; i++)
		ran_ns += (double)ticks[i].ran_ns;
	for (size_t i = start; i < end; i++) {
		double share = ticks[i].verdict == TICK_IN_LOCKSTEP
				       ? 0
				       : 100 * (double)ticks[i].weight_ns / ran_ns;
		outcome.shown += share;
		outcome.by_step[ticks[i].caller % STEPS] += share;
	}
	return outcome;
}

static void assert_within(const char *name, double value, double low, double high)
{
	if (!(value >= low && value <= high))
		fail_msg("%s: %.1f is not between %.1f and %.1f", name, value, low, high);
}

static const unsigned INTERVALS_US[] = {1003, 10101}; /* 997 and 99 Hz */

static void loops_in_lockstep_get_no_stack(void **state)
{
	(void)state;
	static const char *const names[] = {
		"paced-1000hz.idle", "paced-333hz.idle", "paced-250hz.idle",  "paced-125hz.idle",
		"paced-100hz.idle",  "paced-50hz.idle",	 "paced-10hz.idle",   "paced-1000hz.busy",
		"paced-250hz.busy",  "paced-125hz.busy", "paced-125hz.quota", "paced-10hz.quota"};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		for (size_t k = 0; k < COUNT_OF(INTERVALS_US); k++) {
			replay(names[i], INTERVALS_US[k]);
			assert_within(names[i], outcome_of(0, tick_count).shown, 0, 5);
		}
}

static void so_do_bursts_that_a_busy_scheduler_always_starts_alike(void **state)
{
	(void)state;
	static const char *const names[] = {"paced-100hz.busy", "paced-10hz.busy", "drifting.busy"};
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		replay(names[i], INTERVALS_US[0]);
		assert_within(names[i], outcome_of(0, tick_count).shown, 0, 5);
	}
}

/* As when each burst is a batch of requests. */
static void such_bursts_keep_their_stacks_if_those_differ(void **state)
{
	(void)state;
	tick_count = 0;
	add_trace("paced-125hz.busy", INTERVALS_US[0]);
	uint64_t seed = 1;
	for (size_t i = 0; i < tick_count; i++)
		ticks[i].caller = (uint32_t)random_below(&seed, 4);
	weigh_thread(0, tick_count, NULL);
	assert_within("shown", outcome_of(0, tick_count).shown, 99, 100.1);
}

static void other_threads_keep_their_time_and_their_equal_shares(void **state)
{
	(void)state;
	static const char *const names[] = {"paced-60hz.idle", "drifting.idle", "drifting.quota",
					    "random.idle",     "random.quota",	"alike.idle",
					    "alike.quota",     "alike.busy",	"tiny.idle",
					    "tiny.busy",       "spinning.busy", "spinning.quota"};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		for (size_t k = 0; k < COUNT_OF(INTERVALS_US); k++) {
			replay(names[i], INTERVALS_US[k]);
			struct outcome outcome = outcome_of(0, tick_count);
			assert_within(names[i], outcome.shown, 99, 100.1);
			double third = (outcome.shown - outcome.by_step[3]) / 3;
			double margin = 3 * 100 * sqrt(2.0 / 9 / (double)tick_count);
			for (int step = 0; step < 3; step++)
				assert_within(names[i], outcome.by_step[step], third - margin,
					      third + margin);
		}
}

static void random_bursts_of_50_30_20_hold_within_5_points_on_a_busy_host(void **state)
{
	(void)state;
	static const char *const names[] = {"random.busy", "random.busy-container",
					    "random.busy-crowded", "random.overloaded"};
	static const double truth[] = {50, 30, 20};
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		replay(names[i], INTERVALS_US[0]);
		struct outcome outcome = outcome_of(0, tick_count);
		assert_within(names[i], outcome.shown, 99, 100.1);
		for (int step = 0; step < 3; step++)
			assert_within(names[i], outcome.by_step[step], truth[step] - 5,
				      truth[step] + 5);
		assert_int_equal(ticks[tick_count / 2].verdict, TICK_CROWDED);
	}
}

/* Bursts of burst_ns give or take spread_ns, which begin each round_ns or else at random. */
struct loop {
	uint64_t tick_ns, interval_ns, burst_ns, spread_ns, round_ns;
	bool is_paced;
};

/* Fills in count ticks, as on an idle machine. Returns false if the ticks never meet the loop. */
static bool simulate(const struct loop *loop, size_t count, uint64_t *seed)
{
	uint64_t start_ns = random_below(seed, loop->tick_ns), previous = 0, due_ns = 0;
	struct tick tick = {0};
	tick_count = 0;
	for (int round = 0; tick_count < count && round < 1000000; round++) {
		uint64_t now_ns = start_ns, end_ns = start_ns + loop->burst_ns - loop->spread_ns +
						     random_below(seed, 2 * loop->spread_ns + 1);
		tick.evidence.sleeps++;
		for (uint64_t number = now_ns / loop->tick_ns + 1; number * loop->tick_ns <= end_ns;
		     number++) {
			tick.ran_ns += number * loop->tick_ns - now_ns;
			now_ns = number * loop->tick_ns;
			tick.evidence.met++;
			if ((due_ns += loop->tick_ns) < loop->interval_ns)
				continue;
			due_ns %= loop->interval_ns;
			tick.evidence.tick_us = loop->tick_ns / 1000;
			tick.evidence.elapsed = number - previous;
			tick.caller = 3 * (now_ns - start_ns - 1) / (end_ns - start_ns);
			ticks[tick_count++] = tick;
			tick = (struct tick){0};
			previous = number;
		}
		tick.ran_ns += end_ns - now_ns;
		start_ns = loop->is_paced ? start_ns + loop->round_ns
					  : end_ns + 1 + random_below(seed, 2 * loop->round_ns);
	}
	if (tick_count)
		weigh_thread(0, tick_count, NULL);
	return tick_count;
}

static const uint64_t TICKS_NS[] = {1000000, 4000000, 10000000};

static void threads_that_wake_at_random_are_hardly_ever_taken_for_paced(void **state)
{
	(void)state;
	enum { ROUNDS = 1500 };
	uint64_t seed = 1;
	double shown = 0;
	for (int round = 0; round < ROUNDS; round++) {
		struct loop loop = {TICKS_NS[round % 3], UINT64_C(1000) * INTERVALS_US[round % 2],
				    .burst_ns = UINT64_C(100000) << random_below(&seed, 9),
				    .round_ns = UINT64_C(300000) << random_below(&seed, 9)};
		loop.burst_ns += random_below(&seed, loop.burst_ns);
		loop.spread_ns = random_below(&seed, 2) * random_below(&seed, loop.burst_ns);
		assert_true(simulate(&loop, UINT64_C(4) << random_below(&seed, 8), &seed));
		shown += outcome_of(0, tick_count).shown / ROUNDS;
	}
	assert_within("shown", shown, 99.5, 100.1);
}

static void so_are_loops_that_drift_unless_they_nearly_keep_step(void **state)
{
	(void)state;
	enum { ROUNDS = 600 };
	uint64_t seed = 1;
	double shown = 0;
	for (int round = 0; round < ROUNDS; round++) {
		struct loop loop = {TICKS_NS[round % 3], UINT64_C(1000) * INTERVALS_US[round % 2],
				    .round_ns = UINT64_C(200000) << random_below(&seed, 8),
				    .is_paced = true};
		loop.round_ns += random_below(&seed, loop.round_ns);
		loop.burst_ns = loop.round_ns * (5 + random_below(&seed, 90)) / 100;
		assert_true(simulate(&loop, 500, &seed));
		shown += outcome_of(0, tick_count).shown / ROUNDS;
	}
	assert_within("shown", shown, 96, 100.1);
}

static void paced_loops_give_no_step_half_as_much_again_as_its_third(void **state)
{
	(void)state;
	static const uint64_t rounds_us[] = {500,   1000,  2000,  2500,	 3000,	4000,  5000,  8000,
					     10000, 16000, 20000, 25000, 40000, 50000, 100000};
	uint64_t seed = 1;
	for (size_t round = 0; round < 900; round++) {
		struct loop loop = {TICKS_NS[round % 3], UINT64_C(1000) * INTERVALS_US[round % 2],
				    .round_ns = 1000 * rounds_us[round / 6 % COUNT_OF(rounds_us)],
				    .is_paced = true};
		loop.burst_ns = loop.round_ns * (10 + random_below(&seed, 50)) / 100;
		loop.spread_ns = loop.burst_ns / 5;
		if (!simulate(&loop, 500, &seed))
			continue;
		AUTO_FREE char *name =
			xformat("%.1f of %.1f ms, tick %.0f, interval %.0f",
				(double)loop.burst_ns / 1e6, (double)loop.round_ns / 1e6,
				(double)loop.tick_ns / 1e6, (double)loop.interval_ns / 1e6);
		for (int step = 0; step < 3; step++)
			assert_within(name, outcome_of(0, tick_count).by_step[step], 0, 50);
	}
}

/* By its own clock, the loop's steps had 1.03 times the ticks' worth, and the whole thread 1.30. */
static void the_cost_of_sleeping_very_often_goes_to_no_step(void **state)
{
	(void)state;
	replay("tiny.idle", INTERVALS_US[0]);
	double weight_ns = 0, switch_ns = 0, met_ns = (double)tick_count * TICK_NS;
	for (size_t i = 0; i < tick_count; i++) {
		weight_ns += (double)ticks[i].weight_ns;
		switch_ns += (double)ticks[i].switch_ns;
	}
	assert_within("steps", 100 * weight_ns / met_ns, 98, 108);
	assert_within("switches", 100 * switch_ns / met_ns, 22, 35);
}

static void a_paced_phase_hides_no_other(void **state)
{
	(void)state;
	tick_count = 0;
	add_trace("spinning.quota", INTERVALS_US[0]);
	size_t paced_from = tick_count;
	add_trace("paced-125hz.idle", INTERVALS_US[0]);
	size_t paced_until = tick_count;
	for (int i = 0; i < 3; i++)
		add_trace("random.idle", INTERVALS_US[0]);
	weigh_thread(0, tick_count, NULL);
	assert_within("before", outcome_of(0, paced_from).shown, 99, 101);
	assert_within("paced", outcome_of(paced_from, paced_from + 256).shown, 0, 1);
	assert_within("after", outcome_of(paced_until + 256, tick_count).shown, 98, 102);
}

/* Threads of two kinds use 1 and 3 ms each, so a tick meets a quarter and three quarters of them.
 */
static uint64_t make_pool(struct ticks *pool, uint64_t *seed)
{
	uint64_t spare_ns = 0;
	tick_count = 0;
	for (unsigned i = 0; i < 4000; i++) {
		uint64_t life_ns = i % 2 ? 3000000 : 1000000,
			 tick_at_ns = random_below(seed, TICK_NS);
		spare_ns += life_ns - (tick_at_ns < life_ns ? tick_at_ns : 0);
		if (tick_at_ns >= life_ns)
			continue;
		ticks[tick_count++] = (struct tick){
			{.tick_us = TICK_US, .met = 1, .sleeps = 1}, tick_at_ns, .caller = i % 2};
		weigh_thread(tick_count - 1, tick_count, pool);
	}
	return spare_ns;
}

static void lightly_used_threads_stand_for_each_other(void **state)
{
	(void)state;
	struct ticks pool = {0};
	uint64_t seed = 1, spare_ns = make_pool(&pool, &seed);
	uint64_t drawn_ns = ticks_weigh_pool(pool, spare_ns);
	assert_in_range(drawn_ns, spare_ns / 10 * 9, spare_ns);
	struct outcome outcome = outcome_of(0, tick_count);
	assert_within("ratio", outcome.by_step[1] / outcome.by_step[0], 2.6, 3.4);

	/* The time of threads that no tick can meet is not theirs to take. */
	ticks_weigh_pool(pool, 10 * spare_ns);
	for (size_t i = 0; i < tick_count; i++)
		assert_in_range(ticks[i].weight_ns, TICK_NS - 1, TICK_NS + 1);
	vector_free(&pool);
}

static void any_evidence_keeps_the_total(void **state)
{
	(void)state;
	for (uint64_t round = 1; round <= 300; round++) {
		uint64_t seed = round, ran_ns = 0, shared_ns = 0;
		uint64_t most_ns = UINT64_C(1) << random_below(&seed, 34);
		bool is_system_only = round % 3 == 0;
		tick_count = 1 + random_below(&seed, 1200);
		for (size_t i = 0; i < tick_count; i++) {
			ticks[i] = (struct tick){
				{TICK_US, 1 + (uint32_t)random_below(&seed, 3),
				 (uint32_t)random_below(&seed, 9), (uint32_t)random_below(&seed, 3),
				 (uint32_t)random_below(&seed, round % 4 + 1), is_system_only},
				.ran_ns = random_below(&seed, most_ns)};
			ran_ns += ticks[i].ran_ns;
		}
		weigh_thread(0, tick_count, NULL);
		for (size_t i = 0; i < tick_count; i++)
			shared_ns += ticks[i].weight_ns + ticks[i].unplaced_ns + ticks[i].switch_ns;
		assert_int_equal(shared_ns, ran_ns);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(loops_in_lockstep_get_no_stack),
		cmocka_unit_test(so_do_bursts_that_a_busy_scheduler_always_starts_alike),
		cmocka_unit_test(such_bursts_keep_their_stacks_if_those_differ),
		cmocka_unit_test(other_threads_keep_their_time_and_their_equal_shares),
		cmocka_unit_test(random_bursts_of_50_30_20_hold_within_5_points_on_a_busy_host),
		cmocka_unit_test(threads_that_wake_at_random_are_hardly_ever_taken_for_paced),
		cmocka_unit_test(so_are_loops_that_drift_unless_they_nearly_keep_step),
		cmocka_unit_test(paced_loops_give_no_step_half_as_much_again_as_its_third),
		cmocka_unit_test(the_cost_of_sleeping_very_often_goes_to_no_step),
		cmocka_unit_test(a_paced_phase_hides_no_other),
		cmocka_unit_test(lightly_used_threads_stand_for_each_other),
		cmocka_unit_test(any_evidence_keeps_the_total),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
