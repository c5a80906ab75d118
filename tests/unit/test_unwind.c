/* The recorder's unwinder against libgcc's, on random call chains that resemble each other. */
// build: $(ls preload/sample/*.c | grep -v strings)
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <alloca.h>
#include <cmocka.h>
#include <execinfo.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "sample/glibc.h"
#include "sample/modules.h"
#include "sample/process.h"
#include "sample/rule_cache.h"
#include "sample/unwind.h"

enum { CHAINS = 20000, LONGEST = 40 };

#define LINK(name, prologue)                                                                       \
	__attribute__((noinline)) static void name(const uint8_t *plan)                            \
	{                                                                                          \
		prologue;                                                                          \
		links[*plan % 8](plan + 1);                                                        \
		__asm__ volatile("" : : "r"(room), "i"(__LINE__) : "memory");                      \
	}

static void (*links[8])(const uint8_t *plan);
static struct stack stack;
static size_t quick_walks;

LINK(small, char room[8])
LINK(twin, char room[8])
LINK(medium, char room[40])
LINK(large, char room[700])
LINK(sized, char *room = alloca(*plan & 0x30))
LINK(sized_twin, char *room = alloca(*plan & 0x30))
LINK(aligned, _Alignas(64) char room[64])

static uint64_t runtime_addr(uint64_t frame)
{
	return modules_by_id(frame_module_id(frame))->start + frame_offset(frame);
}

__attribute__((noinline)) static void compare(const uint8_t *plan)
{
	static struct stack_bounds bounds;
	static ucontext_t context;
	struct registers registers;
	struct stack_memory memory;
	void *expected[2 * LONGEST];
	(void)plan;
	getcontext(&context);
	bounds.top = (uint64_t)__libc_stack_end;
	struct position start = arch_context_position(&context);
	arch_registers_from_context(&registers, &context);
	stack_memory_live(&memory, &bounds, registers.sp);
	if (rand() % 2 ? quick_walk(&registers, &memory, 0, &stack)
		       : quick_walk_live(&start, memory.start + memory.size, &stack))
		quick_walks++;
	else
		unwind_context(&context, &bounds, &stack);
	assert_true(stack.complete);
	assert_int_equal(stack.depth, backtrace(expected, 2 * LONGEST));
	for (size_t i = 1; i < stack.depth; i++)
		assert_int_equal(runtime_addr(stack.frames[i]) + 1, expected[i]);
}

/* Old return addresses stay on the stack, where a careless comparison would find them. */
static void remembered_frames_never_stand_in_for_changed_ones(void **state)
{
	(void)state;
	void (*const all[])(const uint8_t *) = {compare, small, twin,	    medium,
						large,	 sized, sized_twin, aligned};
	uint8_t plan[LONGEST + 1] = {0};
	for (int i = 0; i < 8; i++)
		links[i] = all[i];
	srand(1);
	for (int chain = 0; chain < CHAINS; chain++) {
		for (int changes = chain ? 1 + rand() % 2 : 200; changes--;)
			plan[rand() % LONGEST] =
				(rand() & 0x30) | (rand() % 40 ? 1 + rand() % 7 : 0);
		small(plan);
	}
	assert_true(quick_walks > CHAINS / 2);
}

static void check_rules_of(uint64_t inside)
{
	enum { RUNS = 1500, RUN_BYTES = 40 };
	struct module_view view = {0};
	const struct module *module = modules_find(&view, inside, true);
	size_t cached = 0, asked = 0;
	for (int run = 0; run < RUNS; run++) {
		/* The PLT, whose rule is an expression of the pc, is at the start of the code. */
		uint64_t start = module->start + (run ? rand() % module->size : 0);
		while (!run && !module_covers(module, start, PF_X))
			start++;
		for (uint64_t at = start; at < start + RUN_BYTES * (run ? 1 : 10); at++) {
			struct code_span row;
			union rule own = cfi_learn_rule(module, at, &row);
			asked += own.kind == RULE_FROM_SP;
			cached += rule_cache_peek(frame_in(module, at)).kind == RULE_FROM_SP;
			assert_int_equal(rule_cache_get(module, at, frame_in(module, at)).bits,
					 own.bits);
		}
	}
	assert_true(cached > asked * 3 / 4);
}

static void a_rule_shared_by_a_row_is_that_of_each_address_in_it(void **state)
{
	(void)state;
	srand(2);
	check_rules_of((uint64_t)backtrace);
	check_rules_of(process.loader);
}

int main(void)
{
	process.page_size = getauxval(AT_PAGESZ);
	process.loader = getauxval(AT_BASE);
	process.executable = "";
	process_begin();
	objects_start();
	/* The unwinder is part of this program, and would leave its own frames out. */
	struct module_view view = {0};
	modules_find(&view, (uint64_t)compare, true)->is_ours = false;
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(remembered_frames_never_stand_in_for_changed_ones),
		cmocka_unit_test(a_rule_shared_by_a_row_is_that_of_each_address_in_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
