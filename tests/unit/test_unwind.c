/* The recorder's unwinder against libgcc's, on random call chains that resemble each other. */
// build: $(ls preload/self/*.c)
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <alloca.h>
#include <cmocka.h>
#include <execinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unwind.h>

#include "base/sys.h"
#include "capture/unwind/cfi_step.h"
#include "capture/unwind/fde.h"
#include "capture/unwind/quick_walk.h"
#include "capture/unwind/rules.h"
#include "self/libc.h"
#include "self/objects.h"
#include "self/own_target.h"
#include "self/process.h"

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
	return modules_by_id(&own_target, frame_module_id(frame))->start + frame_offset(frame);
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
	bounds.top = (uint64_t)(libc_arguments() - 1);
	struct position start = arch_context_position(&context);
	arch_registers_from_context(&registers, &context);
	stack_memory_live(&memory, &bounds, registers.sp);
	if (rand() % 2 ? quick_walk(&registers, &memory, 0, &stack)
		       : quick_walk_live(&own_target, &start, memory.start + memory.size, &stack))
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

#ifdef __x86_64__
/* One traps after it has popped rbp, the other while it keeps rbp in the red zone. */
void trap_in_epilogue(void), trap_with_red_zone(void);
__asm__(".pushsection .text\n"
	"trap_in_epilogue: .cfi_startproc\n"
	"push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
	"pop %rbp; .cfi_def_cfa_offset 8\n"
	"int3; ret; .cfi_endproc\n"
	"trap_with_red_zone: .cfi_startproc\n"
	"mov %rbp, -8(%rsp); .cfi_offset rbp, -16\n"
	"xor %ebp, %ebp; int3; mov -8(%rsp), %rbp; ret; .cfi_endproc\n"
	".popsection");

static void walk_from_trap(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
	struct stack_bounds bounds = {.top = (uint64_t)(libc_arguments() - 1)};
	struct position start = arch_context_position(context);
	quick_walks +=
		quick_walk_live(&own_target, &start, stack_bounds_end(&bounds, start.sp), &stack);
}

static void a_frame_pointer_saved_below_the_sp_needs_no_slow_walk(void **state)
{
	(void)state;
	void *expected[2 * LONGEST];
	sigaction(SIGTRAP,
		  &(struct sigaction){.sa_sigaction = walk_from_trap, .sa_flags = SA_SIGINFO},
		  NULL);
	for (int i = 0; i < 2; i++) {
		char *room = alloca(16 + rand() % 2);
		stack.memo.count = quick_walks = 0;
		(i ? trap_with_red_zone : trap_in_epilogue)();
		__asm__ volatile("" : : "r"(room) : "memory");
		assert_int_equal(quick_walks, 1);
		assert_int_equal(stack.depth, 1 + backtrace(expected, 2 * LONGEST));
	}
}
#endif

static union rule rule_by_libunwind(const struct module *module, uint64_t runtime_addr)
{
	struct cfi_function function;
	if (!fde_find(module, runtime_addr, &function))
		return (union rule){.kind = RULE_NO_CFI};
	return function.is_signal_frame ? (union rule){.kind = RULE_SIGNAL}
					: cfi_learn_rule(&own_target, &function, runtime_addr);
}

static void check_rules_of(uint64_t inside)
{
	enum { RUNS = 1500, RUN_BYTES = 40 };
	const struct module *module = own_module_at(inside, true);
	size_t cached = 0, asked = 0;
	for (int run = 0; run < RUNS; run++) {
		/* The PLT, whose rule is an expression of the pc, is at the start of the code. */
		uint64_t start = module->start + (run ? rand() % module->size : 0);
		while (!run && !module_covers(module, start, PF_X))
			start++;
		for (uint64_t at = start; at < start + RUN_BYTES * (run ? 1 : 10); at++) {
			union rule own = rule_by_libunwind(module, at);
			asked += own.kind == RULE_FROM_SP;
			cached += rule_cache_peek(own_target.rules.buckets, frame_in(module, at))
					  .kind == RULE_FROM_SP;
			assert_int_equal(rule_at(&own_target, module, at).bits, own.bits);
		}
	}
	assert_true(cached > asked * 3 / 4);
}

static void a_rule_shared_by_a_row_is_that_of_each_address_in_it(void **state)
{
	(void)state;
	srand(2);
	check_rules_of((uint64_t)backtrace);
	check_rules_of(own_target.roots.loader);
}

/* At both ends of each row, where a misread advance would show. */
static size_t check_rows_at(const struct module *module, uint64_t runtime_addr)
{
	struct cfi_function function;
	struct cfi_rows rows;
	size_t count = 0;
	if (!fde_find(module, runtime_addr, &function))
		return 0;
	cfi_rows_start(&rows, &function);
	for (struct cfi_row row; cfi_rows_next(&rows, &row); count++) {
		if (row.rule.kind == RULE_COMPLEX)
			continue;
		assert_int_equal(row.rule.bits, rule_by_libunwind(module, row.code.start).bits);
		assert_int_equal(row.rule.bits, rule_by_libunwind(module, row.code.end - 1).bits);
	}
	return count;
}

static void every_row_of_a_function_has_the_rule_that_libunwind_finds(void **state)
{
	(void)state;
	const struct module *libc = own_module_at((uint64_t)backtrace, true);
	size_t rows = 0;
	for (uint64_t at = libc->start; at < libc->start + libc->size; at += 256)
		rows += check_rows_at(libc, at);
	assert_true(rows > 10000);
}

static void each_fde_covers_the_function_that_libgcc_finds(void **state)
{
	(void)state;
	const struct module *libc = own_module_at((uint64_t)backtrace, true);
	for (uint64_t at = libc->start; at < libc->start + libc->size; at += 61) {
		struct cfi_function function;
		uint64_t start = fde_find(libc, at, &function) ? function.code.start : 0;
		assert_int_equal(start, _Unwind_FindEnclosingFunction((void *)(at + 1)));
	}
}

static void rows_of_random_instructions_stay_in_order_and_in_their_function(void **state)
{
	(void)state;
	enum { SIZE = 12, START = 0x1000, END = 0x1100 };
	size_t page = process.page_size, count = 0;
	uint8_t *end = (uint8_t *)map_memory(2 * page) + page, *bytes = end - SIZE;
	mprotect(end, page, PROT_NONE);
	struct cfi_function function = {
		{bytes, bytes + 1, bytes + 1, end, 1, -8, 16}, {START, END}, false};
	srand(3);
	for (int round = 0; round < 100000; round++) {
		for (int i = 0; i < SIZE; i++)
			bytes[i] = rand() & (rand() % 2 ? 0x0f : 0xff);
		struct cfi_rows rows;
		struct cfi_row row;
		cfi_rows_start(&rows, &function);
		for (uint64_t at = START; cfi_rows_next(&rows, &row); at = row.code.end, count++) {
			assert_int_equal(row.code.start, at);
			assert_in_range(row.code.end, at + 1, END);
		}
	}
	assert_true(count > 10000);
}

int main(void)
{
	process.page_size = getauxval(AT_PAGESZ);
	own_target.roots.loader = getauxval(AT_BASE);
	process.executable = "";
	process_begin();
	objects_start();
	own_target_begin();
	unwind_prepare(&own_target);
	/* The unwinder is part of this program, and would leave its own frames out. */
	own_module_at((uint64_t)compare, true)->is_ours = false;
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(remembered_frames_never_stand_in_for_changed_ones),
#ifdef __x86_64__
		cmocka_unit_test(a_frame_pointer_saved_below_the_sp_needs_no_slow_walk),
#endif
		cmocka_unit_test(a_rule_shared_by_a_row_is_that_of_each_address_in_it),
		cmocka_unit_test(every_row_of_a_function_has_the_rule_that_libunwind_finds),
		cmocka_unit_test(each_fde_covers_the_function_that_libgcc_finds),
		cmocka_unit_test(rows_of_random_instructions_stay_in_order_and_in_their_function),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
