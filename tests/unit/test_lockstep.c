/* The verdict on simulated threads, whose relation to the tick is known. */
// build: preload/engine/cpu/lockstep.c
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "engine/cpu/lockstep.h"

enum { HZ = 250, TICK_NS = 4000000, RUN_TICKS = 10 * HZ, SEEDS = 20 };

/* It wakes every round_ns, or at random with that mean, and then runs for burst_ns. */
struct rhythm {
	uint64_t round_ns, burst_ns, phase_ns;
	bool is_random;
	unsigned percent_late; /* by up to a tick and a half, as on a busy machine */
};

static uint64_t next_wake_ns(const struct rhythm *rhythm, uint64_t wake_ns)
{
	uint64_t idle_ns = rhythm->round_ns - rhythm->burst_ns;
	return wake_ns + rhythm->burst_ns +
	       (rhythm->is_random ? random() % (2 * idle_ns) : idle_ns);
}

/* The percentage of the ticks that met the thread at which the verdict was this. */
static unsigned percent_judged(struct rhythm rhythm, enum lockstep_verdict verdict)
{
	struct lockstep lockstep = {0};
	struct tick_interval interval = {.met_ns = TICK_NS};
	unsigned met = 0, judged = 0;
	for (uint64_t wake_ns = rhythm.phase_ns; wake_ns < (uint64_t)RUN_TICKS * TICK_NS;
	     wake_ns = next_wake_ns(&rhythm, wake_ns)) {
		uint64_t late_ns = rhythm.percent_late && random() % 100 < rhythm.percent_late
					   ? random() % (3 * TICK_NS / 2)
					   : 0;
		uint64_t at_ns = wake_ns + late_ns, end_ns = at_ns + rhythm.burst_ns;
		interval.sleeps++;
		for (uint64_t tick = at_ns / TICK_NS + 1; tick * TICK_NS < end_ns; tick++) {
			interval.tick = tick;
			interval.ran_ns += tick * TICK_NS - at_ns;
			at_ns = tick * TICK_NS;
			lockstep_observe(&lockstep, interval, HZ);
			interval.sleeps = interval.ran_ns = 0;
			met++;
			judged += lockstep_verdict(&lockstep) == verdict;
		}
		interval.ran_ns += end_ns - at_ns;
	}
	assert_true(met > 50);
	return met ? 100 * judged / met : 0;
}

static void a_loop_that_the_tick_always_meets_at_one_point_is_in_step(void **state)
{
	(void)state;
	const struct rhythm paced[] = {{1000000, 600000, 700000, false, 0},
				       {4000000, 3900000, 1000000, false, 0},
				       {10000000, 4000000, 500000, false, 0},
				       {16666667, 2000000, 500000, false, 0},
				       {20000000, 12000000, 100000, false, 0}};
	for (size_t i = 0; i < sizeof paced / sizeof *paced; i++)
		assert_in_range(percent_judged(paced[i], LOCKSTEP_PRESENT), 85, 100);
}

static void so_is_one_that_often_wakes_late(void **state)
{
	(void)state;
	srandom(1);
	assert_in_range(percent_judged((struct rhythm){16000000, 4800000, 50000, false, 40},
				       LOCKSTEP_PRESENT),
			70, 100);
}

/* Each burst begins at one tick and is ended by the next, or has a random length. */
static bool is_in_step_when_preempted(unsigned percent_from_a_tick)
{
	struct lockstep lockstep = {0};
	uint64_t tick = 0;
	srandom(1);
	for (int i = 0; i < 200; i++) {
		bool is_from_a_tick = random() % 100 < percent_from_a_tick;
		uint64_t ran_ns =
			is_from_a_tick ? TICK_NS - random() % 50000 : random() % (2 * TICK_NS);
		tick += 2 + random() % 4;
		lockstep_observe(&lockstep, (struct tick_interval){tick, 1, ran_ns, TICK_NS, true},
				 HZ);
	}
	return lockstep_verdict(&lockstep) == LOCKSTEP_PRESENT;
}

static void so_is_one_whose_bursts_a_busy_scheduler_starts_at_the_tick(void **state)
{
	(void)state;
	assert_true(is_in_step_when_preempted(50));
	assert_false(is_in_step_when_preempted(0));
}

static void so_is_one_that_is_often_held_up_and_catches_up(void **state)
{
	(void)state;
	struct lockstep lockstep = {0};
	uint64_t tick = 0;
	unsigned judged = 0;
	srandom(1);
	for (int round = 1; round <= 500; round++) {
		bool is_held_up = round % 10 == 0;
		for (long burst = is_held_up ? 20 + random() % 20 : 0; burst > 0; burst--)
			lockstep_observe(
				&lockstep,
				(struct tick_interval){tick += 2, 0, TICK_NS, TICK_NS, true}, HZ);
		lockstep_observe(&lockstep,
				 (struct tick_interval){++tick, 1, TICK_NS - random() % 900000,
							TICK_NS, is_held_up},
				 HZ);
		/* By then it has kept its rhythm for half a second. */
		judged += round > 150 && lockstep_verdict(&lockstep) == LOCKSTEP_PRESENT;
	}
	assert_int_equal(judged, 350);
}

static void a_server_that_keeps_a_rhythm_briefly_and_is_then_preempted_is_not(void **state)
{
	(void)state;
	struct lockstep lockstep = {0};
	uint64_t tick = 0;
	for (int i = 0; i < 100; i++) {
		uint64_t ticks = i < 60 ? 1 : 4, sleeps = i < 60 ? 4 : 15;
		lockstep_observe(
			&lockstep,
			(struct tick_interval){tick += ticks, sleeps, TICK_NS, TICK_NS, true}, HZ);
		assert_int_not_equal(lockstep_verdict(&lockstep), LOCKSTEP_PRESENT);
	}
}

static void nor_is_one_that_hardly_ever_leaves_its_processor(void **state)
{
	(void)state;
	struct lockstep lockstep = {0};
	srandom(1);
	for (uint64_t tick = 1; tick < RUN_TICKS; tick++) {
		lockstep_observe(&lockstep,
				 (struct tick_interval){tick, random() % 3,
							TICK_NS - random() % 20000, TICK_NS, true},
				 HZ);
		assert_int_not_equal(lockstep_verdict(&lockstep), LOCKSTEP_PRESENT);
	}
}

static void a_loop_that_drifts_through_the_tick_is_not(void **state)
{
	(void)state;
	assert_in_range(
		percent_judged((struct rhythm){1037000, 600000, 0, false, 0}, LOCKSTEP_PRESENT), 0,
		2);
	assert_in_range(
		percent_judged((struct rhythm){4300000, 2000000, 0, false, 0}, LOCKSTEP_PRESENT), 0,
		2);
}

static void a_server_that_wakes_at_random_is_shown_not_to_be(void **state)
{
	(void)state;
	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		srandom(seed);
		uint64_t burst_ns = 20000 << seed % 8;
		struct rhythm server = {burst_ns * (2 + seed % 5), burst_ns, seed, true, 0};
		assert_in_range(percent_judged(server, LOCKSTEP_PRESENT), 0, 1);
		assert_in_range(percent_judged(server, LOCKSTEP_ABSENT), 90, 100);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_loop_that_the_tick_always_meets_at_one_point_is_in_step),
		cmocka_unit_test(so_is_one_that_often_wakes_late),
		cmocka_unit_test(so_is_one_whose_bursts_a_busy_scheduler_starts_at_the_tick),
		cmocka_unit_test(so_is_one_that_is_often_held_up_and_catches_up),
		cmocka_unit_test(a_server_that_keeps_a_rhythm_briefly_and_is_then_preempted_is_not),
		cmocka_unit_test(nor_is_one_that_hardly_ever_leaves_its_processor),
		cmocka_unit_test(a_loop_that_drifts_through_the_tick_is_not),
		cmocka_unit_test(a_server_that_wakes_at_random_is_shown_not_to_be),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
