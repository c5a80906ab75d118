#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "abi/map_times.h"
#include "symbols/jit/jit_code.h"
#include "symbols/jit/jit_names.h"

static struct byte_span span_of(const char *text)
{
	return (struct byte_span){(const uint8_t *)text, strlen(text)};
}

static struct jit_names *from_dump(struct byte_span dump)
{
	return jit_names_new((struct jit_files){.jitdump = dump});
}

static struct jit_names *from_map(const char *text)
{
	return jit_names_new((struct jit_files){.perf_map = span_of(text)});
}

static const char *name_at(struct jit_names *names, uint64_t runtime_addr, uint64_t time_ns)
{
	const struct source_frame *frame = jit_names_find(names, runtime_addr, time_ns);
	return frame ? frame->function : "(none)";
}

static void write_all(byte_writer *out, const uint64_t *fields, size_t count)
{
	write_raw(out, fields, count * sizeof *fields);
}

static byte_writer new_jitdump(void)
{
	byte_writer dump = {0};
	write_all(&dump, (uint64_t[]){0x14a695444, 40, 0, 0, 0}, 5);
	return dump;
}

/* Each piece of code is 16 bytes long, and its index is its time. */
static void add_load(byte_writer *dump, uint64_t time_ns, uint64_t at, const char *name)
{
	uint64_t size = 56 + strlen(name) + 1 + 16;
	write_all(dump, (uint64_t[]){size << 32, time_ns, 0, at, at, 16, time_ns}, 7);
	write_raw(dump, name, strlen(name) + 1);
	write_raw(dump, "sixteen opcodes.", 16);
}

static void add_move(byte_writer *dump, uint64_t time_ns, uint64_t index, uint64_t from,
		     uint64_t to)
{
	write_all(dump, (uint64_t[]){64ULL << 32 | 1, time_ns, 0, to, from, to, 16, index}, 8);
}

static void an_entry_covers_its_range_and_no_more(void **state)
{
	(void)state;
	struct jit_names *names = from_map("100 10 a\n0x0000000000000200 0x10 b c\r\n");
	assert_string_equal(name_at(names, 0xff, 0), "(none)");
	assert_string_equal(name_at(names, 0x100, 0), "a");
	assert_string_equal(name_at(names, 0x10f, 0), "a");
	assert_string_equal(name_at(names, 0x110, 0), "(none)");
	assert_string_equal(name_at(names, 0x200, 0), "b c");
	assert_false(jit_names_are_timed(names));
	jit_names_free(names);
}

static void stray_and_cut_lines_name_nothing(void **state)
{
	(void)state;
	struct jit_names *names = from_map("100 10 RegExp:a\nb\n\n200 10 whole\n300 10 cu");
	assert_string_equal(name_at(names, 0x200, 0), "whole");
	assert_string_equal(name_at(names, 0x300, 0), "(none)");
	jit_names_free(names);
	assert_null(from_map("no map at all\n"));
}

static void labels_are_split_into_function_file_and_line(void **state)
{
	(void)state;
	static const struct {
		const char *label, *function, *file;
		uint32_t line;
	} cases[] = {
		{"JS:*fib /srv/app.js:3:13", "fib", "/srv/app.js", 3},
		{"LazyCompile:~get size /my app/a.js:7", "get size", "/my app/a.js", 7},
		{"JS:^ file:///srv/b.mjs:9:1", "(anonymous b.mjs:9)", "/srv/b.mjs", 9},
		{"JS:~emit node:events:467:44", "emit", "node:events", 467},
		{"JS:o+hot /a.js:4:13", "hot", "/a.js", 4},
		{"JS:o*'open /a.js:4:13", "open", "/a.js", 4},
		{"JS:~o /a.js:4:13", "o", "/a.js", 4},
		{"JS:fib-12-liftoff", "fib", "", 0},
		{"JS:wasm-function[3]-3-turbofan", "wasm-function[3]", "", 0},
		{"JS:sha256-turbofan", "sha256", "", 0},
		{"Builtin:ArrayMap", "Builtin:ArrayMap", "", 0},
		{"py::Parser.parse:/srv/app.py", "py::Parser.parse", "/srv/app.py", 0},
		{"int[] app.Main.sort(int[], long)", "app.Main.sort(int[], long)", "", 0},
		{"StubRoutines (1)", "StubRoutines (1)", "", 0},
		{"_ZN4shop4sellEi.cold", "shop::sell(int)", "", 0},
		{"_ZN3app5churn17h0123456789abcdefE", "app::churn", "", 0},
		{"_Zip@2.cold", "_Zip@2.cold", "", 0},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *map = xformat("100 10 %s\n", cases[i].label);
		struct jit_names *names = from_map(map);
		const struct source_frame *frame = jit_names_find(names, 0x100, 0);
		assert_string_equal(frame->function, cases[i].function);
		assert_string_equal(frame->file ? frame->file : "", cases[i].file);
		assert_int_equal(frame->line, cases[i].line);
		jit_names_free(names);
	}
}

static void without_times_an_address_that_two_functions_had_gets_no_name(void **state)
{
	(void)state;
	struct jit_names *names = from_map("100 20 old\n110 20 new\n"
					   "200 10 JS:^f /a.js:1:1\n200 10 JS:*f /a.js:1:1\n");
	assert_string_equal(name_at(names, 0x100, 0), "old");
	assert_string_equal(name_at(names, 0x118, 0), "(none)");
	assert_string_equal(name_at(names, 0x120, 0), "new");
	assert_string_equal(name_at(names, 0x200, 0), "f");
	jit_names_free(names);
}

static void the_times_at_which_a_map_grew_tell_overlapping_entries_apart(void **state)
{
	(void)state;
	const struct saved_map_time times[] = {{0, 10, 11}, {50, 60, 33}};
	struct jit_names *names = jit_names_new((struct jit_files){
		.perf_map = span_of("100 10 old\n100 10 new\n200 10 one\n"),
		.map_times = {(const uint8_t *)times, sizeof times},
	});
	assert_true(jit_names_are_timed(names));
	assert_true(jit_names_vary_at(names, 0x100));
	assert_false(jit_names_vary_at(names, 0x200));
	assert_string_equal(name_at(names, 0x100, 5), "old");
	assert_string_equal(name_at(names, 0x100, 45), "old");
	assert_string_equal(name_at(names, 0x100, 55), "(none)");
	assert_string_equal(name_at(names, 0x100, 65), "new");
	assert_string_equal(name_at(names, 0x200, 5), "one");
	jit_names_free(names);
}

static void past_the_cut_of_a_jitdump_the_map_has_the_say(void **state)
{
	(void)state;
	byte_writer dump = new_jitdump();
	add_load(&dump, 10, 0x100, "old");
	add_load(&dump, 20, 0x200, "other");
	add_load(&dump, 30, 0x100, "new");
	dump.count -= 20;
	struct jit_names *names = jit_names_new((struct jit_files){
		.perf_map = span_of("100 10 old\n100 10 new\n"), .jitdump = written_span(&dump)});
	assert_string_equal(name_at(names, 0x100, 15), "old");
	assert_string_equal(name_at(names, 0x100, 35), "(none)");
	jit_names_free(names);
	vector_free(&dump);
}

static void assert_follows_time(struct byte_span dump)
{
	struct jit_names *names = from_dump(dump);
	assert_true(jit_names_are_timed(names));
	assert_string_equal(name_at(names, 0x108, 5), "(none)");
	assert_string_equal(name_at(names, 0x108, 15), "old");
	assert_string_equal(name_at(names, 0x108, 25), "new");
	assert_string_equal(name_at(names, 0x108, 35), "(none)");
	assert_string_equal(name_at(names, 0x508, 35), "new");
	jit_names_free(names);
}

static void a_jitdump_names_what_was_there_at_the_time_also_when_shortened(void **state)
{
	(void)state;
	byte_writer dump = new_jitdump(), shortened = {0};
	add_load(&dump, 10, 0x100, "old");
	add_load(&dump, 20, 0x100, "new");
	add_move(&dump, 30, 20, 0x100, 0x500);
	assert_follows_time(written_span(&dump));
	shorten_jitdump(written_span(&dump), &shortened);
	assert_int_equal(shortened.count, dump.count - 2 * 16);
	assert_follows_time(written_span(&shortened));
	vector_free(&shortened);
	vector_free(&dump);
}

static void a_cut_jitdump_is_read_up_to_the_cut(void **state)
{
	(void)state;
	byte_writer dump = new_jitdump();
	add_load(&dump, 10, 0x100, "first");
	size_t first_end = dump.count;
	add_load(&dump, 20, 0x200, "second");
	for (size_t size = 0; size < dump.count; size++) {
		struct jit_names *names = from_dump((struct byte_span){dump.at, size});
		assert_int_equal(names != NULL, size >= first_end);
		if (!names)
			continue;
		assert_string_equal(name_at(names, 0x100, 30), "first");
		assert_string_equal(name_at(names, 0x200, 30), "(none)");
		jit_names_free(names);
	}
	vector_free(&dump);
}

static void a_child_inherits_only_what_its_parent_had_at_the_fork(void **state)
{
	(void)state;
	struct jit_names *parent = from_map("100 10 before\n110 10 after\n120 10 later\n");
	struct jit_names *child = from_map("110 10 own\n");
	jit_names_inherit(child, parent);
	jit_names_inherit(parent, child);
	assert_string_equal(name_at(child, 0x100, 0), "before");
	assert_string_equal(name_at(child, 0x110, 0), "own");
	assert_string_equal(name_at(child, 0x120, 0), "(none)");
	jit_names_free(child);
	jit_names_free(parent);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_entry_covers_its_range_and_no_more),
		cmocka_unit_test(stray_and_cut_lines_name_nothing),
		cmocka_unit_test(labels_are_split_into_function_file_and_line),
		cmocka_unit_test(without_times_an_address_that_two_functions_had_gets_no_name),
		cmocka_unit_test(a_jitdump_names_what_was_there_at_the_time_also_when_shortened),
		cmocka_unit_test(the_times_at_which_a_map_grew_tell_overlapping_entries_apart),
		cmocka_unit_test(past_the_cut_of_a_jitdump_the_map_has_the_say),
		cmocka_unit_test(a_cut_jitdump_is_read_up_to_the_cut),
		cmocka_unit_test(a_child_inherits_only_what_its_parent_had_at_the_fork),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
