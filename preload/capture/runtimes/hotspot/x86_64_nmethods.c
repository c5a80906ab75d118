/* The caller of a compiled method that may be anywhere in its code. */
#include "capture/runtimes/hotspot/x86_64.h"

#ifdef __x86_64__
enum { SUB_RSP = 0xec, ADD_RSP = 0xc4, WINDOW = 384 };

/* An instruction that adds a constant to rsp, or takes one away. */
struct sp_change {
	uint64_t start, end;
	int64_t growth; /* of the stack */
};

/* The last of them that lies wholly between from and to. All zero if there is none. */
static struct sp_change last_sp_change(struct jvm_reader *reader, uint64_t from, uint64_t to)
{
	uint8_t code[WINDOW];
	size_t size = from < to ? MIN(to - from, sizeof code) : 0;
	if (size < 4 || !jvm_read(reader, to - size, code, size))
		return (struct sp_change){0};
	for (size_t i = size - 3; i--;) {
		uint8_t operation = code[i + 2];
		if ((operation != SUB_RSP && operation != ADD_RSP) || code[i] != 0x48 ||
		    (code[i + 1] != 0x83 && (code[i + 1] != 0x81 || i + 7 > size)))
			continue;
		uint64_t start = to - size + i;
		bool is_short = code[i + 1] == 0x83;
		int64_t bytes = is_short ? (int8_t)code[i + 3] : jvm_int(reader, start + 3);
		return (struct sp_change){start, start + (is_short ? 4 : 7),
					  operation == SUB_RSP ? bytes : -bytes};
	}
	return (struct sp_change){0};
}

/* It is `push %rbp`, perhaps `mov %rsp, %rbp`, and `sub`; or `sub` and then a store of rbp. */
static void add_from_prologue(struct callers *callers, struct jvm_reader *reader,
			      const struct blob *blob, const struct registers *at)
{
	struct sp_change sub = last_sp_change(reader, blob->code, blob->prologue_end);
	uint8_t before[4];
	jvm_read(reader, sub.start - sizeof before, before, sizeof before);
	uint64_t end = at->sp + blob->frame_bytes;
	bool pushes = (uint64_t)sub.growth == blob->frame_bytes - 16;
	if (!sub.growth || (!pushes && (uint64_t)sub.growth != blob->frame_bytes - 8))
		add_frameless(callers, reader, at, jvm_u8(reader, at->pc - 1) == PUSH_RBP);
	else if (at->pc < sub.end)
		add_frameless(callers, reader, at,
			      pushes && at->pc + (STARTS_WITH(before + 1, MOV_RBP_RSP) ? 3 : 0) >=
						sub.start);
	else if (at->pc == sub.end && !pushes)
		callers_add(callers, stack_slot(reader, end, -1), end, at->fp);
	else
		callers_add_below(callers, reader, end);
}

/* The length of an instruction of the checks between `pop %rbp` and `ret`; else 0. */
static size_t poll_length(const uint8_t *code)
{
	if (STARTS_WITH(code, "\x49\x3b\x67") || STARTS_WITH(code, "\x4d\x8b\x57"))
		return 4; /* cmp x(%r15), %rsp; mov x(%r15), %r10 */
	if (STARTS_WITH(code, "\x49\x3b\xa7") || STARTS_WITH(code, "\x4d\x8b\x97"))
		return 7;
	if ((code[0] == 0x0f && code[1] >> 4 == 8) || STARTS_WITH(code, "\x85\x05"))
		return 6; /* a conditional jump; test %eax, x(%rip) */
	if (STARTS_WITH(code, "\x49\x83\x7f"))
		return 5; /* cmpq $0, x(%r15): a native method's test for an exception */
	return STARTS_WITH(code, "\x41\x85\x02") ? 3 : 0; /* test %eax, (%r10) */
}

static bool add_from_epilogue(struct callers *callers, struct jvm_reader *reader,
			      const struct registers *at, struct sp_change change)
{
	uint8_t code[24];
	jvm_read(reader, at->pc, code, sizeof code);
	const uint8_t *next = code + poll_length(code);
	next += poll_length(next);
	/* An exception leaves by a jump. */
	bool has_popped = change.growth < 0 && change.end == at->pc - 1 &&
			  jvm_u8(reader, change.end) == POP_RBP;
	if (*code == POP_RBP)
		callers_add_below(callers, reader, at->sp + 16);
	else if (*next == RET || has_popped)
		add_frameless(callers, reader, at, 0);
	else
		return false;
	return true;
}

static uint64_t bytes_to_pop(struct jvm_reader *reader, uint64_t pc)
{
	for (uint64_t bytes = 0;; bytes += 8, pc++) {
		pc += jvm_u8(reader, pc) == 0x41;
		if (jvm_u8(reader, pc) >> 3 != POP_RBP >> 3)
			return bytes;
	}
}

void machine_nmethod_callers(struct jvm_reader *reader, const struct blob *nmethod,
			     const struct registers *at, bool interrupted, struct callers *callers)
{
	callers->is_outside_body = true;
	if (!nmethod->frame_bytes) {
		add_frameless(callers, reader, at, 0);
		return;
	}
	if (interrupted && at->pc < nmethod->prologue_end) {
		add_from_prologue(callers, reader, nmethod, at);
		return;
	}
	struct sp_change change =
		last_sp_change(reader, MAX(nmethod->code, nmethod->prologue_end), at->pc);
	if (interrupted && add_from_epilogue(callers, reader, at, change))
		return;
	callers->is_outside_body = false;
	/*
	 * A garbage collector's barrier makes room to save registers, and some moves and calls push
	 * their operands. The frame itself is aligned.
	 */
	if (change.growth > 0)
		callers_add_below(callers, reader,
				  round_up(at->sp + change.growth, 16) + nmethod->frame_bytes);
	callers_add_below(callers, reader,
			  round_up(at->sp + bytes_to_pop(reader, at->pc), 16) +
				  nmethod->frame_bytes);
}
#endif
