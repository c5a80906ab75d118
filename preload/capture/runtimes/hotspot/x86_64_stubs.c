/* The callers of the interpreter and of stubs, whose frames have no description. */
#include "capture/runtimes/hotspot/x86_64.h"

#ifdef __x86_64__
#include "base/text.h"

enum { RAX = 0, RBX = 3, R13 = 13, CALL = 0xe8 };
enum { LARGEST_STUB_FRAME = 1024, LARGEST_ADAPTER_FRAME = 4096, LEAST_CALL_STUB_FRAME = 96 };

const struct hotspot_machine hotspot_machine = {
	.slot_pool_cache = -6, .slot_bytecode = -8, .slot_lowest = -9, .bytecode_register = R13};

bool machine_call_before(struct jvm_reader *reader, uint64_t pc, uint64_t *target)
{
	uint8_t code[13];
	jvm_read(reader, pc - sizeof code, code, sizeof code);
	*target = 0;
	if (STARTS_WITH(code, "\x49\xba") && STARTS_WITH(code + 10, "\x41\xff\xd2"))
		*target = jvm_word(reader, pc - 11); /* mov $target, %r10; call *%r10 */
	else if (code[8] == CALL)
		*target = pc + jvm_int(reader, pc - 4);
	return *target || (code[11] == 0xff && code[12] >> 3 == 0x1a);
}

/* While it calls, a frame keeps its sp in a slot: since JDK 22 as a count of words from fp. */
bool machine_is_innermost(struct jvm_reader *reader, uint64_t sp, uint64_t fp)
{
	enum { RETURN_ADDRESS_AND_ALIGNMENT = 24 };
	int64_t last_sp = (int64_t)stack_slot(reader, fp, SLOT_LAST_SP);
	return !last_sp || (last_sp < 0 ? fp + 8 * last_sp : (uint64_t)last_sp) <=
				   sp + RETURN_ADDRESS_AND_ALIGNMENT;
}

/* An interpreted method gets its caller's sp in r13, and has it in rbx when it returns. */
void machine_interpreter_callers(struct jvm_reader *reader, const struct registers *at,
				 struct callers *callers)
{
	uint64_t r13 = register_value(at, R13), rbx = register_value(at, RBX);
	uint64_t top = stack_slot(reader, at->sp, 0);
	if ((at->fp - at->sp) / 8 < (uint64_t)-hotspot_machine.slot_lowest) {
		struct position caller = caller_below(reader, at->fp + 16);
		callers_add(callers, caller.pc,
			    at->fp == at->sp ? r13 : stack_slot(reader, at->fp, SLOT_CALLER_SP),
			    caller.fp);
	}
	if (r13 - at->sp < LARGEST_ADAPTER_FRAME) {
		callers_add(callers, register_value(at, RAX), r13, at->fp);
		callers_add(callers, top == at->fp ? stack_slot(reader, at->sp, 1) : top, r13,
			    at->fp);
	} else if (rbx - at->sp < LARGEST_ADAPTER_FRAME) {
		callers_add(callers, code_heap_at(reader->jvm, r13) ? r13 : top, rbx, at->fp);
	}
}

/* An adapter has the return address in rax while it moves the arguments. */
static void add_from_adapter(struct callers *callers, struct jvm_reader *reader,
			     const struct blob *adapter, const struct registers *at)
{
	for (uint64_t before = at->pc - 3; before >= adapter->code; before--) {
		uint8_t code[5];
		jvm_read(reader, before, code, sizeof code);
		if (STARTS_WITH(code, "\x49\x8b\xe5")) /* mov %r13, %rsp */
			break;
		/* mov %rsp, %r13; lea 8(%rsp), %r13 */
		if (STARTS_WITH(code, "\x4c\x8b\xec") ||
		    STARTS_WITH(code, "\x4c\x8d\x6c\x24\x08")) {
			machine_interpreter_callers(reader, at, callers);
			return;
		}
	}
	callers_add(callers, register_value(at, RAX), at->sp, at->fp);
	add_frameless(callers, reader, at, 0);
}

static bool is_in_call_stub(struct jvm_reader *reader, uint64_t pc)
{
	enum { MOST_BEFORE = 256, LEAST_AFTER = 56 };
	uint64_t middle = reader->jvm->call_stub_return;
	if (pc - (middle - MOST_BEFORE) >= MOST_BEFORE + LEAST_AFTER)
		return false;
	for (uint64_t at = pc + 1; at < middle; at++)
		if (jvm_int(reader, at) == (int32_t)0xec8b4855) /* its entry */
			return false;
	return true;
}

static bool returns_from(struct jvm_reader *reader, const struct blob *stub, uint64_t pc)
{
	uint64_t target;
	return code_heap_at(reader->jvm, pc) && machine_call_before(reader, pc, &target) &&
	       target >= stub->code && target < stub->end;
}

static void add_from_frame(struct callers *callers, struct jvm_reader *reader,
			   const struct blob *stub, const struct registers *at, bool interrupted)
{
	uint64_t below_fp = at->fp - at->sp;
	if (stub->frame_bytes && (!interrupted || below_fp == stub->frame_bytes - 16))
		callers_add_below(callers, reader, at->sp + stub->frame_bytes);
	/* Most stubs keep a frame pointer. In one that does not, rbp would lead past frames. */
	uint64_t pc = stack_slot(reader, at->fp, 1);
	callers->may_be_native =
		!callers->count && !code_heap_at(reader->jvm, pc) &&
		below_fp < (is_in_call_stub(reader, at->pc) ? LARGEST_ADAPTER_FRAME
							    : LEAST_CALL_STUB_FRAME);
	if (callers->may_be_native ||
	    (below_fp < LARGEST_ADAPTER_FRAME && returns_from(reader, stub, pc)))
		callers_add_below(callers, reader, at->fp + 16);
	for (int i = 0; i < LARGEST_STUB_FRAME / 8 && !callers->count; i++)
		if (returns_from(reader, stub, stack_slot(reader, at->sp, i)))
			add_frameless(callers, reader, at, i);
}

void machine_stub_callers(struct jvm_reader *reader, const struct blob *stub, const char *name,
			  const struct registers *at, bool interrupted, struct callers *callers)
{
	uint8_t code[4] = {0};
	if (interrupted)
		jvm_read(reader, at->pc, code, sizeof code);
	if (text_after(name, "I2C/C2I")) {
		callers->call_java = true;
		if (interrupted)
			add_from_adapter(callers, reader, stub, at);
	} else if (text_after(name, "vtable") || text_after(name, "InlineCache") ||
		   text_after(name, "MethodHandles")) {
		callers->call_java = true;
		add_frameless(callers, reader, at, 0);
	} else if (*code == RET || STARTS_WITH(code, "\x55" MOV_RBP_RSP) ||
		   text_after(name, "flush_icache") || text_after(name, "jni_fast_") ||
		   text_after(name, "native signature")) {
		callers->may_be_native = true;
		add_frameless(callers, reader, at, 0);
	} else if (STARTS_WITH(code, MOV_RBP_RSP)) {
		callers->may_be_native = true;
		callers_add_below(callers, reader, at->sp + 16);
	} else if (text_after(text_after(name, "C1 Runtime ") ?: name, "unwind_exception")) {
		/* The method that threw has gone, and left its return address. */
		callers->call_java = true;
		add_frameless(callers, reader, at, 0);
		add_frameless(callers, reader, at, 1);
	} else {
		add_from_frame(callers, reader, stub, at, interrupted);
	}
}
#endif
