/* Names of compiled Java methods in a simulated JVM, which reuses addresses as the real one does.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>

#include "capture/runtimes/hotspot/scopes.h"

enum { PLACES = 15, COMPILATIONS = 4000 };

struct symbol {
	uint16_t length;
	char text[30];
};

struct pool {
	const struct symbol **holder; /* a class is only its name here */
	int32_t length;
	const struct symbol *entries[3];
};

struct body {
	const struct pool *pool;
	uint16_t zero, name, signature;
};

struct nmethod {
	_Alignas(128) int32_t id;
};

static struct hotspot jvm = {
	.vm = {.body_name = offsetof(struct body, name),
	       .body_signature = offsetof(struct body, signature),
	       .body_flags = offsetof(struct body, zero),
	       .body_words = offsetof(struct body, zero),
	       .pool_length = offsetof(struct pool, length),
	       .pool_bytes = offsetof(struct pool, entries),
	       .pool_source_file = offsetof(struct pool, entries),
	       .symbol_text = offsetof(struct symbol, text)},
};

static bool can_read(struct target *target, uint64_t runtime_addr)
{
	(void)target, (void)runtime_addr;
	return true;
}

static void assert_is_named(const struct blob *nmethod, const char *expected)
{
	static const struct target_ops ops = {.can_read = can_read};
	static struct target target = {.ops = &ops};
	static struct function_table functions;
	static struct stack stack;
	struct jvm_reader reader = {&target, &jvm, &jvm.vm, &functions, .reads_directly = true};
	struct function_name found;
	char name[64];
	stack.depth = 0;
	assert_true(scopes_push_entry(&reader, nmethod, &stack, 0));
	assert_true(
		functions_get(&functions, payload_function(frame_payload(*stack.frames)), &found));
	snprintf(name, sizeof name, "%.*s", (int)found.name_size, found.name);
	assert_string_equal(name, expected);
}

static void a_method_in_the_place_of_an_unloaded_one_has_its_own_name(void **state)
{
	(void)state;
	static struct nmethod code_heap[PLACES];
	struct symbol class = {0}, name = {3, "run"}, signature = {3, "()V"};
	const struct symbol *holder = &class;
	const struct pool pool = {&holder, 3, {NULL, &name, &signature}};
	const struct body body = {&pool, .name = 1, .signature = 2}, *method = &body;
	for (int32_t id = 1; id <= COMPILATIONS; id++) {
		char expected[64];
		class.length = snprintf(class.text, sizeof class.text, "Round%d", id);
		snprintf(expected, sizeof expected, "%s.run()", class.text);
		struct nmethod *place = &code_heap[id % PLACES];
		place->id = id;
		assert_is_named(&(struct blob){(uint64_t)place, .method = (uint64_t)&method},
				expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_method_in_the_place_of_an_unloaded_one_has_its_own_name),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
