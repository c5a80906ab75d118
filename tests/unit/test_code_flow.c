/* Frames that are derived from machine code, against the CFI of the system's own libraries. */
// build: $(ls preload/self/*.c)
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "base/sys.h"
#include "capture/unwind/code_reader.h"
#include "capture/unwind/fde.h"
#include "capture/unwind/rules.h"
#include "self/objects.h"
#include "self/own_target.h"
#include "self/process.h"

#ifdef __x86_64__
enum { FUNCTION_STRIDE = 1500, INSTRUCTION_STRIDE = 7 };

struct tally {
	size_t asked, agreed, contradicted;
};

static struct stack_memory memory = {.target = &own_target};

static const struct module *library(const char *name, const char *function)
{
	void *handle = dlopen(name, RTLD_NOW);
	assert_non_null(handle);
	return own_module_at((uint64_t)dlsym(handle, function), true);
}

/* Where the two start from different registers, neither need be wrong. */
static void compare(struct tally *tally, struct code_frame frame, union rule rule)
{
	unsigned root = rule.kind == RULE_FROM_SP ? X86_SP : X86_BP;
	union symbolic sp = symbolic_add(symbolic_register(root), rule.cfa_offset);
	union symbolic saved_fp = symbolic_load(symbolic_add(sp, 8 * (int64_t)rule.fp_slot));
	if (frame.sp.root != root || frame.sp.loads)
		return;
	/* The CFI has the fp in its slot also while it is still, or again, in its register. */
	bool fp_fits = frame.fp.bits == symbolic_register(X86_BP).bits || frame.fp.root != root ||
		       (rule.fp_slot && frame.fp.bits == saved_fp.bits);
	*(frame.sp.bits == sp.bits && fp_fits ? &tally->agreed : &tally->contradicted) += 1;
}

static void check_function(const struct module *module, struct code_span code, struct tally *onward,
			   struct tally *from_entry)
{
	struct code_reader reader;
	const struct code_source *source = code_reader_start(&reader, &memory, module);
	bool has_entry = rule_at(&own_target, module, code.start).cfa_offset == 8;
	struct x86_instruction in = {0};
	uint64_t pc = code.start;
	for (; pc < code.end; pc += in.length) {
		bool follows_call = in.opcode == 0xe8;
		assert_true(x86_decode(source->read(source->context, pc), &in));
		union rule rule = rule_at(&own_target, module, pc - follows_call);
		bool is_padding = in.opcode == 0x90 || in.opcode == X86_0F + 0x1f;
		struct code_frame frame;
		if (is_padding || rand() % INSTRUCTION_STRIDE ||
		    (rule.kind != RULE_FROM_SP && rule.kind != RULE_FROM_FP))
			continue;
		onward->asked++;
		if (code_flow_to_return(source, pc, follows_call, &frame))
			compare(onward, frame, rule);
		from_entry->asked += has_entry;
		if (has_entry && code_flow_from_entry(source, code.start, pc, &frame) == CERTAIN)
			compare(from_entry, frame, rule);
	}
	assert_int_equal(pc, code.end);
}

static void check_module(const struct module *module)
{
	struct tally onward = {0}, from_entry = {0};
	srand(1);
	for (uint64_t at = module->start; at < module->start + module->size;
	     at += FUNCTION_STRIDE) {
		struct cfi_function function;
		if (!fde_find(module, at, &function) || function.is_signal_frame)
			continue;
		check_function(module, function.code, &onward, &from_entry);
		at = function.code.end;
	}
	assert_true(onward.asked > 2000 && onward.agreed > onward.asked * 0.85);
	assert_true(from_entry.agreed > from_entry.asked * 0.4);
	/* Code may run on past a call that never returns. A walk finds no fitting call there. */
	assert_true(onward.contradicted < onward.asked * 0.005);
	assert_true(from_entry.contradicted < from_entry.asked * 0.005);
}

static void derived_frames_are_those_of_the_cfi(void **state)
{
	(void)state;
	check_module(library("libc.so.6", "qsort"));
	check_module(library("libm.so.6", "nextafter"));
	check_module(library("libstdc++.so.6", "__cxa_throw"));
}

static const uint8_t *read_random(void *bytes, uint64_t runtime_addr)
{
	return runtime_addr < SMALL_PAGE - X86_READ_BYTES ? (uint8_t *)bytes + runtime_addr : NULL;
}

static void random_bytes_never_put_a_return_address_below_the_sp(void **state)
{
	(void)state;
	uint8_t bytes[SMALL_PAGE];
	struct code_source source = {read_random, bytes, 1000, true};
	size_t found = 0;
	srand(2);
	for (int round = 0; round < 20; round++) {
		for (size_t i = 0; i < sizeof bytes; i++)
			bytes[i] = rand();
		for (uint64_t pc = 1; pc < sizeof bytes; pc++) {
			struct code_frame frame;
			if (!code_flow_to_return(&source, pc, pc & 1, &frame))
				continue;
			found++;
			if (frame.sp.root == X86_SP && !frame.sp.loads)
				assert_true(frame.sp.offset >= 8);
		}
	}
	assert_true(found > 1000);
}

int main(void)
{
	process.page_size = getauxval(AT_PAGESZ);
	process.executable = "";
	process_begin();
	objects_start();
	own_target_begin();
	unwind_prepare(&own_target);
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(derived_frames_are_those_of_the_cfi),
		cmocka_unit_test(random_bytes_never_put_a_return_address_below_the_sp),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void)
{
	return 0;
}
#endif
