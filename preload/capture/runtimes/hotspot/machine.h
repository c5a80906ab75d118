/*
 * What depends on the processor: the interpreter's frame, and the way out of the innermost frame,
 * which may be half built. Each machine_*.c implements all of it.
 */
#pragma once
#include "base/arch.h"
#include "capture/runtimes/hotspot/code_cache.h"

/* Slots of an interpreted frame, in words from its fp. */
enum { SLOT_CALLER_SP = -1, SLOT_LAST_SP = -2, SLOT_METHOD = -3 };

extern const struct hotspot_machine {
	int slot_pool_cache, slot_bytecode, slot_lowest;
	int bytecode_register; /* by libunwind's number */
} hotspot_machine;

/* Where a frame's caller may be, the likeliest first. The walk takes the first that holds up. */
struct callers {
	size_t count;
	struct position at[8];
	bool is_outside_body; /* of an nmethod: in its prologue or epilogue */
	bool call_java;	      /* through a stub that only leads on to a method */
	bool may_be_native;   /* the first is certain, wherever it lies */
};

static inline void callers_add(struct callers *callers, uint64_t pc, uint64_t sp, uint64_t fp)
{
	if (pc && callers->count < COUNT_OF(callers->at))
		callers->at[callers->count++] =
			(struct position){arch_strip_address(pc), sp, fp, 0};
}

/* Every whole frame ends with its caller's fp and the return address. */
static inline struct position caller_below(struct jvm_reader *reader, uint64_t end)
{
	return (struct position){arch_strip_address(stack_slot(reader, end, -1)), end,
				 stack_slot(reader, end, -2), 0};
}

static inline void callers_add_below(struct callers *callers, struct jvm_reader *reader,
				     uint64_t end)
{
	struct position caller = caller_below(reader, end);
	callers_add(callers, caller.pc, caller.sp, caller.fp);
}

static inline uint64_t register_value(const struct registers *registers, int number)
{
	return registers->known >> number & 1 ? registers->other[number] : 0;
}

void machine_nmethod_callers(struct jvm_reader *reader, const struct blob *nmethod,
			     const struct registers *registers, bool interrupted,
			     struct callers *callers);

void machine_stub_callers(struct jvm_reader *reader, const struct blob *stub, const char *name,
			  const struct registers *registers, bool interrupted,
			  struct callers *callers);

/* For an interpreter that is entering or leaving a method, and has no whole frame for it. */
void machine_interpreter_callers(struct jvm_reader *reader, const struct registers *registers,
				 struct callers *callers);

/* Whether the interpreter is running the whole frame at fp, rather than a method that it called. */
bool machine_is_innermost(struct jvm_reader *reader, uint64_t sp, uint64_t fp);

/* Whether a call ends at pc. *target is what it calls, or 0 if the code does not show that. */
bool machine_call_before(struct jvm_reader *reader, uint64_t pc, uint64_t *target);
