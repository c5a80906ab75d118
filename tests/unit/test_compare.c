/* Verdicts on simulated programs, where the truth is known and thousands of runs are cheap. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "profile/diff/regressions.h"

enum { MAIN, HOT, TRIALS = 200, PERIOD_NS = 1000000 };

struct program {
	unsigned functions; /* below main; the nth takes 1/n of the time of the first */
	double seconds;
	double round_ms; /* about how long it takes to call them all once */
	double hot_factor, factor;
	double drift; /* the machine's speed differs from run to run by up to this */
	unsigned runs;
};

static const struct program usual = {3, 2, 50, 1, 1, .drift = 0.05, .runs = 1};

static double around_one(double reach)
{
	return 1 + reach * (2 * drand48() - 1);
}

static void add_function(struct profile *profile, uint32_t index)
{
	AUTO_FREE char *name = xformat("f%u", index);
	*vector_add(&profile->functions) = (struct profile_function){
		.name = intern(&profile->strings, name), .module = PROFILE_NONE};
	*vector_add(&profile->frames) = (struct profile_frame){.function = index};
	*vector_add(&profile->nodes) = (struct profile_node){
		.parent = index == MAIN ? PROFILE_NONE : MAIN, .frame = index};
}

static void add_run(struct profile *profile, const struct program *program, uint32_t run)
{
	*vector_add(&profile->processes) = (struct profile_process){.run = run};
	*vector_add(&profile->threads) = (struct profile_thread){.process = run, .tid = 1};
	double parts = 0, speed = program->factor * around_one(program->drift);
	for (unsigned f = HOT; f <= program->functions; f++)
		parts += 1.0 / f;
	double now_ms = 0, next_sample_ms = drand48();
	for (long round = lround(1000 * program->seconds / program->round_ms); round; round--) {
		for (uint32_t f = HOT; f <= program->functions; f++) {
			now_ms += program->round_ms / f / parts * speed * around_one(0.03) *
				  (f == HOT ? program->hot_factor : 1);
			while (next_sample_ms < now_ms) {
				*vector_add(&profile->samples) = (struct profile_sample){
					.weight = PERIOD_NS, .node = f, .thread = run};
				profile->total_weight += PERIOD_NS;
				next_sample_ms += around_one(0.1);
			}
		}
	}
}

static struct profile *simulate(const struct program *program)
{
	struct profile *profile = xcalloc(1, sizeof *profile);
	*profile = (struct profile){.event = "cpu", .unit = LOG_UNIT_NS, .period = PERIOD_NS};
	for (uint32_t f = MAIN; f <= program->functions; f++)
		add_function(profile, f);
	for (uint32_t run = 0; run < program->runs; run++)
		add_run(profile, program, run);
	return profile;
}

/* Of TRIALS diffs, in how many. */
struct tally {
	unsigned alarms, hot_grew, others_marked;
};

static struct tally try_change(struct program program, double hot_factor, double factor)
{
	struct program changed = program;
	changed.hot_factor = hot_factor;
	changed.factor = factor;
	struct tally tally = {0};
	srand48(1);
	for (int trial = 0; trial < TRIALS; trial++) {
		struct profile *before = simulate(&program), *after = simulate(&changed);
		struct comparison *comparison;
		assert_null(comparison_new(before, after, &(struct profile_options){0},
					   DRIFT_LIMIT_AUTO, &comparison));
		struct regressions regressions = find_regressions(comparison, 0.05);
		bool marked = false;
		for (unsigned f = HOT + 1; f <= program.functions; f++)
			marked |= comparison->self[f].verdict != WITHIN_NOISE;
		tally.alarms += regressions.found.count > 0;
		tally.hot_grew += comparison->self[HOT].verdict == GREW;
		tally.others_marked += marked;
		vector_free(&regressions.found);
		comparison_free(comparison);
		profile_free(before);
		profile_free(after);
	}
	return tally;
}

static struct program with_rounds(unsigned functions, double round_ms, unsigned runs)
{
	struct program program = usual;
	program.functions = functions;
	program.round_ms = round_ms;
	program.runs = runs;
	return program;
}

static void an_unchanged_program_on_a_drifting_machine_raises_no_alarm(void **state)
{
	(void)state;
	const struct program programs[] = {
		usual,
		with_rounds(2, 500, 1),
		with_rounds(3, 0.2, 1),
		with_rounds(60, 5, 1),
		with_rounds(1, 50, 5),
		with_rounds(3, 5, 5),
	};
	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		struct tally tally = try_change(programs[i], 1, 1);
		assert_in_range(tally.alarms, 0, TRIALS / 50);
		assert_in_range(tally.others_marked, 0, TRIALS / 50);
	}
}

static void one_function_slower_by_a_tenth_is_caught_and_no_other_is_marked(void **state)
{
	(void)state;
	struct program programs[] = {with_rounds(1, 50, 1), with_rounds(2, 50, 1),
				     with_rounds(3, 50, 1), with_rounds(3, 5, 5)};
	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		programs[i].drift = 0.01;
		struct tally tally = try_change(programs[i], 1.1, 1);
		assert_in_range(tally.alarms, TRIALS * 49 / 50, TRIALS);
		assert_in_range(tally.hot_grew, TRIALS * 49 / 50, TRIALS);
		assert_in_range(tally.others_marked, 0, TRIALS / 50);
	}
}

static void a_slowdown_of_everything_beyond_the_drift_limit_is_caught(void **state)
{
	(void)state;
	assert_int_equal(try_change(usual, 1, 1.35).alarms, TRIALS);
}

static void steady_repetitions_show_a_slowdown_that_one_run_takes_for_drift(void **state)
{
	(void)state;
	struct program program = usual;
	program.drift = 0.01;
	assert_int_equal(try_change(program, 1, 1.1).alarms, 0);
	program.runs = 4;
	assert_int_equal(try_change(program, 1, 1.1).alarms, TRIALS);
}

static void a_speed_up_raises_no_alarm(void **state)
{
	(void)state;
	assert_int_equal(try_change(usual, 0.5, 1).alarms, 0);
}

static void profiles_of_different_events_are_refused(void **state)
{
	(void)state;
	struct profile *before = simulate(&usual), *after = simulate(&usual);
	after->event = "wall";
	struct comparison *comparison;
	struct error *error = comparison_new(before, after, &(struct profile_options){0},
					     DRIFT_LIMIT_AUTO, &comparison);
	assert_string_equal(error->message, "cannot compare a recording of cpu with one of wall");
	error_free(error);
	profile_free(before);
	profile_free(after);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_unchanged_program_on_a_drifting_machine_raises_no_alarm),
		cmocka_unit_test(one_function_slower_by_a_tenth_is_caught_and_no_other_is_marked),
		cmocka_unit_test(a_slowdown_of_everything_beyond_the_drift_limit_is_caught),
		cmocka_unit_test(steady_repetitions_show_a_slowdown_that_one_run_takes_for_drift),
		cmocka_unit_test(a_speed_up_raises_no_alarm),
		cmocka_unit_test(profiles_of_different_events_are_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
