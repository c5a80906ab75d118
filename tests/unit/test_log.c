/* The log reader against logs that are whole, cut, damaged, rotating or changing. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/memory.h"
#include "log/reader.h"
#include "unit/log_writer.h"

enum { SEGMENT_SIZE = 256 << 10 };

static FILE *out;
static struct log_input file;
static char path[32], damage[128];

static int create_log(void **state)
{
	(void)state;
	out = fdopen(memfd_create("log", 0), "w+");
	snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(out));
	file = (struct log_input){.path = path, .name = "log", .header = writer_header(1, "app")};
	return 0;
}

static int remove_log(void **state)
{
	(void)state;
	return fclose(out);
}

static void write_definitions(void)
{
	write_event(out, &(struct log_event){.name = "cpu", .period = 1000});
	write_thread(out, &(struct log_thread_record){.tid = 1});
}

static void write_samples(unsigned count, uint64_t periods)
{
	while (count--)
		write_sample(out, &(struct log_sample){.delta_us = 1, .periods = periods});
}

static void start_log(unsigned samples)
{
	rewind(out);
	assert_int_equal(ftruncate(fileno(out), 0), 0);
	write_start(out, &file.header);
	write_definitions();
	write_samples(samples, 1);
}

static void resize(long size)
{
	fflush(out);
	assert_int_equal(ftruncate(fileno(out), size), 0);
}

static struct log_reader *open_log(void)
{
	fflush(out);
	bool is_blank;
	struct log_reader *reader;
	assert_null(log_read_header(&file, &is_blank));
	assert_null(log_reader_open(&file, &reader));
	return reader;
}

/* Reads to the end, and leaves the damage, or "", in `damage`. */
static unsigned count_rest(struct log_reader *reader)
{
	unsigned count = 0;
	for (struct log_record record; log_next(reader, &record);)
		count += record.kind == LOG_SAMPLE;
	snprintf(damage, sizeof damage, "%s", log_damage(reader) ? log_damage(reader) : "");
	log_reader_close(reader);
	return count;
}

static unsigned count_samples(void)
{
	return count_rest(open_log());
}

static struct log_sample next_sample(struct log_reader *reader)
{
	struct log_record record;
	do
		assert_true(log_next(reader, &record));
	while (record.kind != LOG_SAMPLE);
	return record.sample;
}

struct expectation {
	struct log_sample sample;
	uint32_t depth, root;
	uint64_t stack_hash;
};

static uint64_t with_frame(uint64_t hash, uint64_t address, uint32_t module)
{
	return 1000003 * hash + 31 * address + module;
}

/* Hangs a stack below an earlier one, under ids that jump about. */
static struct expectation random_stack(uint64_t *seed, struct expectation below, uint32_t serial)
{
	struct log_frame frames[300];
	struct log_stack stack = {LOG_FIRST_NODE + serial * 7919 % 50000 * 300, below.sample.node,
				  1 + random_below(seed, serial % 16 ? 4 : 300), frames};
	if (below.depth + stack.count > LOG_MAX_DEPTH)
		return below;
	for (uint32_t i = 0; i < stack.count; i++) {
		frames[i] = (struct log_frame){random_next(seed) >> (7 + random_below(seed, 57)),
					       random_below(seed, 4), 0};
		below.stack_hash =
			with_frame(below.stack_hash, frames[i].address, frames[i].module);
	}
	write_stack(out, &stack);
	below.depth += stack.count;
	below.sample.node = stack.first + stack.count - 1;
	return below;
}

static void assert_stack(struct log_reader *reader, uint32_t slot, const struct expectation *wanted)
{
	const struct log_node *nodes = log_nodes(reader, NULL);
	uint32_t slots[LOG_MAX_DEPTH], depth = 0;
	for (; slot >= LOG_FIRST_NODE; slot = nodes[slot].parent)
		slots[depth++] = slot;
	assert_int_equal(slot, wanted->root);
	assert_int_equal(depth, wanted->depth);
	uint64_t hash = 0;
	while (depth--)
		hash = with_frame(hash, nodes[slots[depth]].address,
				  nodes[slots[depth]].module_slot + 1);
	assert_int_equal(hash, wanted->stack_hash);
}

static void write_random_log(uint64_t seed, struct expectation *expected, uint32_t count)
{
	start_log(0);
	write_event(out, &(struct log_event){.id = 1,
					     .name = "probe",
					     .period = 3,
					     .value_count = 2,
					     .value_names = {"a", "b"}});
	for (uint32_t id = 1; id < 4; id++) {
		write_module(out, &(struct log_module){.id = id, .path = "/lib"});
		write_thread(out, &(struct log_thread_record){.id = id * 1000, .time_us = 1 << 20});
	}
	uint64_t clocks_us[4] = {0, 1 << 20, 1 << 20, 1 << 20};
	for (uint32_t i = 0; i < count; i++) {
		struct expectation next = {.root = i % 2, .sample.node = i % 2};
		if (i > 1)
			next = expected[random_below(&seed, i)];
		if (random_below(&seed, 2))
			next = random_stack(&seed, next, i);
		struct log_sample *sample = &next.sample;
		sample->thread = 1000 * (1 + random_below(&seed, 3));
		sample->delta_us = (int64_t)random_below(&seed, 5000) - 100;
		sample->time_us = clocks_us[sample->thread / 1000] += sample->delta_us;
		sample->activity = random_below(&seed, 4);
		sample->cause = sample->activity % 2 ? random_below(&seed, 500) : 0;
		sample->event = random_below(&seed, 2);
		sample->periods = random_next(&seed) >> (20 + random_below(&seed, 44));
		sample->value_count = 2 * sample->event;
		sample->values[0] = random_next(&seed);
		sample->values[1] = random_below(&seed, 2);
		write_sample(out, sample);
		expected[i] = next;
	}
}

static void whatever_is_written_is_read_back(void **state)
{
	(void)state;
	static struct expectation expected[5000];
	for (uint64_t seed = 1; seed <= 10; seed++) {
		write_random_log(seed, expected, COUNT_OF(expected));
		struct log_reader *reader = open_log();
		for (size_t i = 0; i < COUNT_OF(expected); i++) {
			struct log_sample got = next_sample(reader), *wanted = &expected[i].sample;
			assert_int_equal(got.thread, wanted->thread);
			assert_int_equal(got.time_us, wanted->time_us);
			assert_int_equal(got.activity, wanted->activity);
			assert_int_equal(got.cause, wanted->cause);
			assert_int_equal(got.weight, wanted->periods * (wanted->event ? 3 : 1000));
			assert_int_equal(got.value_count, wanted->value_count);
			for (size_t k = 0; k < got.value_count; k++)
				assert_int_equal(got.values[k], wanted->values[k]);
			assert_stack(reader, got.node_slot, &expected[i]);
		}
		assert_int_equal(count_rest(reader), 0);
		assert_string_equal(damage, "");
	}
}

static void a_log_cut_at_any_byte_gives_every_whole_sample(void **state)
{
	(void)state;
	enum { SAMPLES = 20, SAMPLE_SIZE = 8 };
	start_log(SAMPLES);
	long first = ftell(out) - SAMPLES * SAMPLE_SIZE;
	for (long size = ftell(out); size >= first; size--) {
		resize(size);
		assert_int_equal(count_samples(), (size - first) / SAMPLE_SIZE);
		AUTO_FREE char *cut = xformat("cut at byte %ld", size);
		assert_string_equal(damage, (size - first) % SAMPLE_SIZE ? cut : "");
	}
}

static void a_sparse_tail_of_a_terabyte_is_not_damage(void **state)
{
	(void)state;
	start_log(3);
	resize(1L << 40);
	assert_int_equal(count_samples(), 3);
	assert_string_equal(damage, "");
}

static void zeros_before_further_records_are_damage(void **state)
{
	(void)state;
	start_log(3);
	AUTO_FREE char *wanted = xformat("damaged at byte %ld: zeros hide records", ftell(out));
	fseek(out, 4096, SEEK_CUR);
	write_samples(1, 1);
	assert_int_equal(count_samples(), 3);
	assert_string_equal(damage, wanted);
}

static void pending_and_unknown_records_and_further_fields_are_skipped(void **state)
{
	(void)state;
	start_log(1);
	write_numbers(out, LOG_PENDING, (uint64_t[]){UINT64_MAX}, 1);
	write_numbers(out, 63, (uint64_t[]){1, 2, 3}, 3);
	write_numbers(out, LOG_SAMPLE, (uint64_t[]){0, 2, 0, 0, 1, 0, 4000, 2, 1, 0, 0, 78, 79},
		      13);
	assert_int_equal(count_samples(), 2);
	assert_string_equal(damage, "");
}

static void a_live_log_may_refer_to_what_was_pending_when_passed(void **state)
{
	(void)state;
	file.header.state = LOG_RUNNING;
	start_log(1);
	write_numbers(out, LOG_PENDING, (uint64_t[]){2, 0, 1, 4}, 4);
	write_sample(out, &(struct log_sample){.node = 2});
	write_samples(1, 1);
	assert_int_equal(count_samples(), 2);
	assert_string_equal(damage, "");
}

static void a_longer_header_is_skipped(void **state)
{
	(void)state;
	file.header.header_size += 8;
	fwrite(&file.header, sizeof file.header, 1, out);
	fputs("12345678", out);
	write_segment(out, 1, 0, 0);
	write_definitions();
	write_samples(2, 1);
	assert_int_equal(count_samples(), 2);
}

static void each_fault_and_limit_stops_the_reader_and_is_named(void **state)
{
	(void)state;
	static const struct {
		const char *named;
		unsigned kind, count;
		uint64_t numbers[8];
	} faults[] = {
		{"never defined", LOG_SAMPLE, 5, {9, 0, 0, 0, 1}},
		{"never defined", LOG_SAMPLE, 5, {0, 0, 9, 0, 1}},
		{"never defined", LOG_SAMPLE, 5, {0, 0, 0, 8, 1}},
		{"never defined", LOG_STACK, 5, {2, 0, 1, 1, 9}},
		{"never defined", LOG_STACK, 4, {2, 2, 1, 0}},
		{"redefines a root", LOG_STACK, 4, {1, 0, 1, 0}},
		{"inside a field", LOG_SAMPLE, 2, {0, 0}},
		{"runs past its record", LOG_PROCESS, 1, {UINT64_MAX}},
		{"weight is impossible", LOG_SAMPLE, 5, {0, 0, 0, 0, UINT64_MAX}},
		{"time is impossible", LOG_SAMPLE, 5, {0, 99, 0, 0, 1}},
		{"limit of 32", LOG_EVENT, 1, {LOG_MAX_EVENTS}},
		{"limit of 1,048,576", LOG_MODULE, 1, {LOG_MAX_MODULES}},
		{"limit of 4,194,304", LOG_THREAD, 1, {LOG_MAX_THREADS}},
		{"limit of 16,777,216", LOG_STACK, 5, {LOG_MAX_NODES - 1, 0, 2, 0, 0}},
	};
	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		start_log(2);
		AUTO_FREE char *place = xformat("damaged at byte %ld: ", ftell(out));
		write_numbers(out, faults[i].kind, faults[i].numbers, faults[i].count);
		write_samples(1, 1);
		assert_int_equal(count_samples(), 2);
		if (!strstr(damage, place) || !strstr(damage, faults[i].named))
			fail_msg("expected %s...%s in '%s'", place, faults[i].named, damage);
	}
}

static void a_stack_may_have_2048_frames_and_no_more(void **state)
{
	(void)state;
	static const struct log_frame frames[LOG_MAX_DEPTH + 1];
	for (uint32_t extra = 0; extra < 2; extra++) {
		start_log(0);
		write_stack(out, &(struct log_stack){2, 0, LOG_MAX_DEPTH + extra, frames});
		write_sample(out, &(struct log_sample){.node = 1 + LOG_MAX_DEPTH + extra});
		assert_int_equal(count_samples(), !extra);
	}
	assert_non_null(strstr(damage, "limit of 2,048 frames"));
}

static void write_rotated(unsigned index, uint64_t sequence, unsigned samples)
{
	fseek(out, (long)sizeof file.header + index * SEGMENT_SIZE, SEEK_SET);
	write_segment(out, sequence, 0, 0);
	write_definitions();
	write_samples(samples, sequence);
	fflush(out);
}

static void start_rotating(void)
{
	file.header.segment_size = SEGMENT_SIZE;
	file.header.segment_count = 4;
	fwrite(&file.header, sizeof file.header, 1, out);
}

static void segments_are_read_in_sequence_without_the_one_being_cleared(void **state)
{
	(void)state;
	start_rotating();
	static const uint64_t sequences[] = {9, 0, 7, 8};
	for (unsigned i = 0; i < COUNT_OF(sequences); i++)
		write_rotated(i, sequences[i], 1);
	struct log_reader *reader = open_log();
	for (unsigned sequence = 7; sequence <= 9; sequence++)
		assert_int_equal(next_sample(reader).periods, sequence);
	assert_int_equal(count_rest(reader), 0);
	assert_string_equal(damage, "");
}

static void damage_in_one_segment_spares_the_next(void **state)
{
	(void)state;
	start_rotating();
	write_rotated(0, 1, 2);
	write_sample(out, &(struct log_sample){.node = 5});
	write_rotated(1, 2, 3);
	assert_int_equal(count_samples(), 5);
	assert_non_null(strstr(damage, "never defined"));
}

static void nothing_is_taken_from_a_segment_after_it_was_reused(void **state)
{
	(void)state;
	start_rotating();
	write_rotated(0, 1, 30000);
	struct log_reader *reader = open_log();
	next_sample(reader);
	write_rotated(0, 5, 30000);
	for (struct log_record record; log_next(reader, &record);)
		assert_int_equal(record.sample.periods, 1);
	count_rest(reader);
	assert_string_equal(damage, "");
}

static void a_log_may_be_trimmed_while_it_is_read(void **state)
{
	(void)state;
	start_log(30000);
	long used = ftell(out);
	resize(used + (1 << 20));
	struct log_reader *reader = open_log();
	next_sample(reader);
	resize(used);
	assert_int_equal(count_rest(reader), 29999);
	assert_string_equal(damage, "");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, create_log, remove_log)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(whatever_is_written_is_read_back),
		TEST(a_log_cut_at_any_byte_gives_every_whole_sample),
		TEST(a_sparse_tail_of_a_terabyte_is_not_damage),
		TEST(zeros_before_further_records_are_damage),
		TEST(pending_and_unknown_records_and_further_fields_are_skipped),
		TEST(a_live_log_may_refer_to_what_was_pending_when_passed),
		TEST(a_longer_header_is_skipped),
		TEST(each_fault_and_limit_stops_the_reader_and_is_named),
		TEST(a_stack_may_have_2048_frames_and_no_more),
		TEST(segments_are_read_in_sequence_without_the_one_being_cleared),
		TEST(damage_in_one_segment_spares_the_next),
		TEST(nothing_is_taken_from_a_segment_after_it_was_reused),
		TEST(a_log_may_be_trimmed_while_it_is_read),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
