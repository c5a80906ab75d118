/*
 * A frame that has called a Java method is whole, and one rule leads to its caller. The innermost
 * frame may not be, and its stack is strewn with old return addresses. So its possible callers are
 * tried in turn, and one counts only if the walk goes on from it.
 */
#include "capture/runtimes/hotspot/walk.h"

#include <string.h>

#include "base/text.h"
#include "capture/runtimes/hotspot/machine.h"
#include "capture/runtimes/hotspot/scopes.h"
#include "capture/runtimes/state.h"

#ifdef __x86_64__
enum { CONVINCING_FRAMES = 3, MOST_NESTED_STUBS = 2, LARGEST_FRAME = 2 << 20 };

enum outcome {
	REJECTED,
	CUT_SHORT,  /* the frames so far are right */
	UNREADABLE, /* likewise, but there should have been more */
	IN_NATIVE_CODE,
};

struct walk {
	struct jvm_reader *reader;
	struct stack *stack;
	struct position at;
	bool is_deoptimizing; /* interpreted frames may be laid out and not yet filled */
};

/* bytecode_at is where the interpreter is, if a register knows better than the frame. */
static bool pass_interpreted(struct walk *walk, uint64_t bytecode_at)
{
	struct jvm_reader *reader = walk->reader;
	uint64_t sp = walk->at.sp, fp = walk->at.fp;
	if (walk->is_deoptimizing ||
	    fp + 8 * (int64_t)hotspot_machine.slot_lowest - sp > LARGEST_FRAME)
		return false;
	const struct interpreted_frame frame = {
		.method = stack_slot(reader, fp, SLOT_METHOD),
		.pool_cache = stack_slot(reader, fp, hotspot_machine.slot_pool_cache),
		.bytecode_at = stack_slot(reader, fp, hotspot_machine.slot_bytecode),
		.newer_bytecode_at = bytecode_at,
	};
	if (!scopes_push_interpreted(reader, &frame, walk->stack, sp))
		return false;
	walk->at = caller_below(reader, fp + 16);
	walk->at.sp = stack_slot(reader, fp, SLOT_CALLER_SP);
	return true;
}

static bool pass_compiled(struct walk *walk, const struct blob *nmethod)
{
	struct jvm_reader *reader = walk->reader;
	uint64_t sp = walk->at.sp, pc = scopes_original_pc(reader, nmethod, walk->at.pc, sp);
	size_t depth = walk->stack->depth;
	if (!nmethod->frame_bytes || sp % 16 || pc < nmethod->code || pc >= nmethod->end)
		return false;
	enum scope_match match = scopes_push(reader, nmethod, pc, walk->stack, sp);
	if (match != SCOPES_EXACT && walk->stack->depth < LOG_MAX_DEPTH)
		walk->stack->depth = depth;
	walk->at = caller_below(reader, sp + nmethod->frame_bytes);
	walk->is_deoptimizing = false;
	return match == SCOPES_EXACT;
}

enum { STUB_NAME_BYTES = 80 };

static void read_stub_name(struct jvm_reader *reader, const struct blob *stub,
			   char name[STUB_NAME_BYTES])
{
	jvm_text(reader, jvm_word(reader, stub->start + reader->vm->blob_name), name,
		 STUB_NAME_BYTES);
}

static enum outcome leave_by_fp(struct walk *walk)
{
	if (walk->at.fp - walk->at.sp > LARGEST_FRAME)
		return REJECTED;
	walk->at = caller_below(walk->reader, walk->at.fp + 16);
	return walk->at.pc && !code_heap_at(walk->reader->jvm, walk->at.pc) ? IN_NATIVE_CODE
									    : REJECTED;
}

/*
 * Besides the call stub, Java methods return to two others: a foreign function's upcall, and the
 * barrier behind which the rest of a virtual thread's frames wait in the heap.
 */
static enum outcome return_to_stub(struct walk *walk, const struct blob *stub)
{
	char name[STUB_NAME_BYTES];
	read_stub_name(walk->reader, stub, name);
	if (text_after(name, "upcall_stub") || text_after(name, "UpcallStub"))
		return leave_by_fp(walk);
	return walk->reader->jvm->version >= 19 && text_after(name, "StubRoutines") ? CUT_SHORT
										    : REJECTED;
}

static enum outcome pass_whole_frames(struct walk *walk)
{
	struct hotspot *jvm = walk->reader->jvm;
	enum outcome outcome = REJECTED;
	size_t count = 0;
	for (struct blob blob;; count++) {
		struct position at = walk->at;
		if (at.pc == jvm->call_stub_return) {
			outcome = leave_by_fp(walk);
		} else if (is_in_interpreter(walk->reader, at.pc)) {
			if (pass_interpreted(walk, 0) && walk->at.sp > at.sp)
				continue;
		} else if (code_cache_find(walk->reader, at.pc, &blob)) {
			if (!blob.method)
				outcome = return_to_stub(walk, &blob);
			else if (pass_compiled(walk, &blob))
				continue;
		}
		break;
	}
	if (walk->stack->depth == LOG_MAX_DEPTH)
		return CUT_SHORT;
	return outcome == REJECTED && count >= CONVINCING_FRAMES ? UNREADABLE : outcome;
}

/* A call site is bound to one method, or else to a stub that chooses among several. */
static bool calls_another_method(struct jvm_reader *reader, uint64_t pc, uint64_t method)
{
	uint64_t target;
	struct blob callee;
	return machine_call_before(reader, pc, &target) &&
	       code_cache_find(reader, target, &callee) && callee.method && callee.frame_bytes &&
	       callee.method != method;
}

/* method is the callee, or 0 if that is unknown. */
static enum outcome try_java_callers(struct walk *walk, const struct callers *callers,
				     uint64_t method)
{
	size_t depth = walk->stack->depth;
	for (size_t i = 0; i < callers->count; i++) {
		walk->at = callers->at[i];
		if (method && calls_another_method(walk->reader, walk->at.pc, method))
			continue;
		enum outcome outcome = pass_whole_frames(walk);
		if (outcome != REJECTED)
			return outcome;
		walk->stack->depth = depth;
	}
	return REJECTED;
}

static enum outcome leave_interpreter(struct walk *walk, const struct registers *registers,
				      bool interrupted)
{
	uint64_t bytecode_at =
		interrupted ? register_value(registers, hotspot_machine.bytecode_register) : 0;
	if (machine_is_innermost(walk->reader, registers->sp, registers->fp) &&
	    pass_interpreted(walk, bytecode_at))
		return pass_whole_frames(walk);
	struct callers callers = {0};
	if (interrupted)
		machine_interpreter_callers(walk->reader, registers, &callers);
	return try_java_callers(walk, &callers, 0);
}

static enum outcome leave_nmethod(struct walk *walk, const struct blob *nmethod,
				  const struct registers *registers, bool interrupted)
{
	struct jvm_reader *reader = walk->reader;
	uint64_t sp = registers->sp, pc = scopes_original_pc(reader, nmethod, registers->pc, sp);
	struct callers callers = {0};
	if (pc < nmethod->code || pc >= nmethod->end)
		return REJECTED;
	if (pc == registers->pc)
		machine_nmethod_callers(reader, nmethod, registers, interrupted, &callers);
	else
		callers_add_below(&callers, reader, sp + nmethod->frame_bytes);
	if (callers.is_outside_body ? !scopes_push_entry(reader, nmethod, walk->stack, sp)
				    : !scopes_push(reader, nmethod, pc, walk->stack, sp))
		return REJECTED;
	walk->is_deoptimizing = false;
	return try_java_callers(walk, &callers, nmethod->frame_bytes ? nmethod->method : 0);
}

static bool push_stub(struct walk *walk, const char *name, uint64_t sp)
{
	struct function_table *functions = walk->reader->functions;
	uint64_t key = LOG_LANGUAGE_NATIVE;
	size_t size = strlen(name);
	for (size_t i = 0; i < size; i++)
		key = hash_mix(key, name[i]);
	uint32_t function =
		functions_find(functions, key)
			?: functions_add(functions, key,
					 &(struct function_name){
						 .name = name, .name_size = size, .file = ""});
	return stack_push(walk->stack, function_frame(function, 0), sp);
}

static enum outcome leave_frame(struct walk *walk, const struct registers *registers,
				bool interrupted, int stubs_left);

static enum outcome leave_stub(struct walk *walk, const struct blob *stub,
			       const struct registers *registers, bool interrupted, int stubs_left)
{
	struct jvm_reader *reader = walk->reader;
	struct callers callers = {0};
	char name[STUB_NAME_BYTES];
	read_stub_name(reader, stub, name);
	if (!stubs_left || !*name || !push_stub(walk, name, registers->sp))
		return REJECTED;
	machine_stub_callers(reader, stub, name, registers, interrupted, &callers);
	if (callers.call_java)
		return try_java_callers(walk, &callers, 0);
	size_t depth = walk->stack->depth;
	for (const struct position *at = callers.at; at < callers.at + callers.count; at++) {
		walk->at = *at;
		walk->is_deoptimizing = text_after(name, "DeoptimizationBlob") ||
					text_after(name, "UncommonTrapBlob");
		enum outcome outcome = REJECTED;
		if (code_heap_at(reader->jvm, at->pc))
			outcome = leave_frame(
				walk, &(struct registers){.pc = at->pc, .sp = at->sp, .fp = at->fp},
				false, stubs_left - 1);
		else if (callers.may_be_native && at == callers.at)
			outcome = IN_NATIVE_CODE;
		if (outcome != REJECTED)
			return outcome;
		walk->stack->depth = depth;
	}
	return REJECTED;
}

/* After a rejection the frame's own names stay on the stack, if it has any. */
static enum outcome leave_frame(struct walk *walk, const struct registers *registers,
				bool interrupted, int stubs_left)
{
	struct hotspot *jvm = walk->reader->jvm;
	struct blob blob;
	walk->at = (struct position){registers->pc, registers->sp, registers->fp, 0};
	if (registers->pc == jvm->call_stub_return)
		return leave_by_fp(walk);
	if (is_in_interpreter(walk->reader, registers->pc))
		return leave_interpreter(walk, registers, interrupted);
	if (!code_cache_find(walk->reader, registers->pc, &blob))
		return REJECTED;
	return blob.method ? leave_nmethod(walk, &blob, registers, interrupted)
			   : leave_stub(walk, &blob, registers, interrupted, stubs_left);
}

enum step_result hotspot_walk(struct jvm_reader *reader, struct registers *registers,
			      bool interrupted, struct stack *stack)
{
	struct walk walk = {.reader = reader, .stack = stack};
	enum outcome outcome = leave_frame(&walk, registers, interrupted, MOST_NESTED_STUBS);
	if (outcome == REJECTED || outcome == UNREADABLE)
		stack_push(stack, mark_frame(LOG_MARK_UNREAD_JAVA), registers->sp);
	if (outcome != IN_NATIVE_CODE)
		return STEP_FAILED;
	registers->pc = walk.at.pc;
	registers->sp = walk.at.sp;
	registers->fp = walk.at.fp;
	return STEP_DONE;
}
#else
enum step_result hotspot_walk(struct jvm_reader *reader, struct registers *registers,
			      bool interrupted, struct stack *stack)
{
	(void)reader, (void)registers, (void)interrupted, (void)stack;
	return STEP_DECLINED;
}
#endif
